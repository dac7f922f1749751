/* Gives each demand the stages that logs tell of its artifact, which is an asset, a revision and a target. A zeroed
 * join is empty. One thread at a time. */
#ifndef ASSETS_LOGS_JOIN_H
#define ASSETS_LOGS_JOIN_H

#include "assets/demand.h"

struct join {
    struct demand_list list;

    uint64_t versions[2]; /* of the lists that it was made from */
    const struct demand **items;
    struct demand **copies; /* the items that it owns */
    size_t item_capacity, copy_count, copy_capacity;
    struct error warnings[DEMAND_LIST_MAX_WARNINGS];
};

/* Rebuilds `list` if either input has changed. It points into both. A logged record that was merged into a demand is
 * left out. */
void join_update(struct join *join, const struct demand_list *own, const struct demand_list *logged);
void join_free(struct join *join);

#endif
