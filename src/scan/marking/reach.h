/* Marks each block as held, possibly lost or lost. On the scan's thread only. */
#ifndef SCAN_MARKING_REACH_H
#define SCAN_MARKING_REACH_H

#include "scan/marking/marking.h"
#include "scan/progress.h"

/* A tree of the graph's last node, the roots and the blocks that they reach, breadth first. So each block's way from a
 * root is a shortest one among the firmest. */
struct visits {
    uint32_t *nodes;
    uint32_t *parents; /* each an earlier visit */
    uint32_t count;
};

/* False if cancelled; the visits must be freed either way. */
bool reach_mark(struct marking *marking, struct visits *visits, struct stage stage);
void visits_free(struct visits *visits);

/* Whether the edge has a say in who holds its target, which is marked. */
bool reach_counts_edge(const struct marking *marking, uint32_t source, struct edge edge);

#endif
