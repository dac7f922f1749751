/* A node's dominator is the last node that every path to it passes through. This is the simple algorithm of Lengauer
 * and Tarjan, with no recursion, in O(edges log nodes) on any graph. One thread at a time. */
#ifndef SCAN_GRAPH_DOMINATORS_H
#define SCAN_GRAPH_DOMINATORS_H

#include "scan/graph/graph.h"
#include "scan/progress.h"

/* The nodes that can be reached, each at a later place than its dominator. The start is at place 0. */
struct dominator_tree {
    uint32_t *nodes;
    uint32_t *parents; /* the place of each place's dominator */
    uint32_t count;
};

/* Frees the graph as soon as it can. False if cancelled; the tree must be freed either way. */
bool dominators_find(struct dominator_tree *tree, struct graph *graph, uint32_t start, struct stage stage);
void dominators_free(struct dominator_tree *tree);

#endif
