/* Marks each block as held, possibly lost or lost. On the scan's thread only. */
#ifndef SCAN_REACH_H
#define SCAN_REACH_H

#include "scan/marking.h"
#include "scan/progress.h"

/* The roots and the blocks that they reach, breadth first. So each block's way from a root is a shortest one among the
 * firmest. */
struct visits {
    uint32_t *nodes;
    uint32_t *parents; /* the earlier visit that led to each block */
    uint32_t count;
};

/* False if cancelled; the visits must be freed either way. */
bool reach_mark(struct marking *marking, struct visits *visits, struct stage stage);
void visits_free(struct visits *visits);

/* Leaves only the edges that have a say in who holds a block, and adds the last two nodes. */
void reach_prune(struct marking *marking);

#endif
