/* A moment that later ones are compared with. A zeroed baseline is unset. One thread at a time. */
#ifndef MODEL_BASELINE_H
#define MODEL_BASELINE_H

#include "model/figure.h"
#include "model/name_map.h"

struct baseline {
    bool set;
    struct snapshot moment;
    struct name_map rows[GROUP_COUNT];
};

/* Out of memory, it fails and is left unset. */
bool baseline_set(struct baseline *baseline, const struct snapshot *moment);
void baseline_clear(struct baseline *baseline);

/* Fills in all of a row's figures. A row that has appeared since grew from nothing. Changes are unavailable with no
 * baseline, and in a tag set that was off at the time. */
void baseline_compare(const struct baseline *baseline, enum group_id group, const struct row *row,
                      int64_t figures[FIGURE_COUNT]);

#endif
