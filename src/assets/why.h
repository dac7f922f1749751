/* The answer to "why is this asset not on screen?". Safe on any thread. */
#ifndef ASSETS_WHY_H
#define ASSETS_WHY_H

#include "assets/demand_ranking.h"
#include "frames/timing.h"

/* All that an answer draws on. */
struct why_inputs {
    struct demand_view demands;
    const struct snapshot *snapshot; /* for the set Assets */
    const struct timing *timing;     /* for the hitches */
};

/* `question` is an asset's name or a part of it, and then perhaps " #ID" or " @WORLD". */
bool why_answer(struct tables *tables, const struct why_inputs *inputs, const char *question, struct error *error);

#endif
