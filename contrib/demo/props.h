/* One object beside the road, in one world. Shows the life of a demand across threads, and shared residency.
 * Only the game thread calls these. */
#ifndef DEMO_PROPS_H
#define DEMO_PROPS_H

#include "worker.h"

#include <llm/asset.h>
#include <stdatomic.h>

enum prop_state { PROP_ABSENT, PROP_PRELOADING, PROP_SPAWNED };

struct prop {
    llm_world world;
    bool is_drawn; /* false on a dedicated server */
    uint32_t number;

    enum prop_state state;
    char asset[32];
    llm_demand demand;
    int64_t queued;
    void *_Atomic memory; /* set once the loader has finished with the prop */
};

void prop_preload(struct prop *prop, struct worker *loader);

/* Whether the loader has finished. The two below need that. */
bool prop_is_loaded(const struct prop *prop);

void prop_spawn(struct prop *prop);

/* Cancels the demand of a prop that was never spawned. */
void prop_unload(struct prop *prop);

#endif
