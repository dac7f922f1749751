/* The answer to "why is this asset not on screen?". Safe on any thread. */
#ifndef MODEL_ASSETS_WHY_H
#define MODEL_ASSETS_WHY_H

#include "model/assets/roster.h"
#include "sample/timing/timing.h"

/* All that an answer draws on. */
struct evidence {
    struct demand_view demands;
    const struct snapshot *moment; /* for the set Assets */
    const struct timing *timing;   /* for the hitches */
};

/* `question` is an asset's name or a part of it, and then perhaps " #ID" or " @WORLD". */
bool why_answer(struct sheets *sheets, const struct evidence *evidence, const char *question, struct error *error);

#endif
