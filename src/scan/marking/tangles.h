/* Turns the tree of visits into the tree of dominators. On the scan's thread only.
 *
 * Most of a heap is plain trees, whose blocks point only to their children and back to their parents. There a block's
 * parent is its dominator already. A block is tangled if it, or one below it, is at an end of any other edge. Only
 * those need the search for dominators, which misses the cache at every step. */
#ifndef SCAN_MARKING_TANGLES_H
#define SCAN_MARKING_TANGLES_H

#include "scan/marking/reach.h"

/* Leaves only the edges that count among tangled blocks, and adds the graph's last two nodes. */
void tangles_keep(struct marking *marking, const struct visits *visits);

/* Frees the graph, and adds the lost blocks to the visits. False if cancelled. */
bool tangles_resolve(struct marking *marking, struct visits *visits, struct stage stage);

#endif
