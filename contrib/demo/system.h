/* The parts of the game. Each keeps its own state, and runs on the game thread. */
#ifndef DEMO_SYSTEM_H
#define DEMO_SYSTEM_H

#include "support.h"

#include <stdbool.h>

struct frame {
    uint64_t number;
    struct random *random;
};

struct system {
    const char *name;
    bool (*start)(void); /* may be NULL; logs the cause of a failure */
    void (*tick)(const struct frame *frame);
    void (*stop)(void);
};

extern const struct system level_system, terrain_system, particle_system, script_system, save_system, network_system;

#endif
