/* The parts of the game. Each keeps its own state, and runs on the game thread. */
#ifndef DEMO_SYSTEM_H
#define DEMO_SYSTEM_H

#include "support.h"

#include <stdbool.h>

struct frame {
    uint64_t number;
    int64_t began; /* by llm_now() */
    struct random *random;
};

struct system {
    const char *name;
    bool (*start)(void);                     /* may be NULL; logs the cause of a failure */
    void (*tick)(const struct frame *frame); /* may be NULL */
    void (*stop)(void);
};

extern const struct system fault_system, level_system, network_system, particle_system, render_system, save_system,
    script_system, terrain_system, village_system, world_system;

#endif
