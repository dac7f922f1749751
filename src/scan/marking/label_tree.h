/* Folds a tree of millions of blocks into one that a person can read. Blocks with the same label under the same node
 * share a node, and recursion, as in a list, comes back to the node where it began. One thread at a time. */
#ifndef SCAN_MARKING_LABEL_TREE_H
#define SCAN_MARKING_LABEL_TREE_H

#include "base/id_index.h"
#include "scan/marking/marking.h"

#define NO_NODE UINT32_MAX

struct label_node {
    uint32_t label, parent, depth;
    uint32_t top_label;
    struct block_sum sum;
    uint32_t last_label, last_step; /* the latest call of label_tree_step from here */
};

/* Zero means empty. A parent comes before its children. */
struct label_tree {
    struct label_node *nodes;
    size_t count, capacity;
    struct label_step *steps;
    size_t step_capacity;
    struct id_index step_index;
};

uint32_t label_tree_add_top(struct label_tree *tree, uint32_t label);

/* The node for a block whose parent is counted in `from`. A node of blocks with no class and no origin gets no
 * children. Where the tree is too deep or too large, that is `from`. */
uint32_t label_tree_step(struct label_tree *tree, uint32_t from, uint32_t label);

void label_tree_free(struct label_tree *tree);

/* With no parent and no sum. */
struct holder holder_of_label(const struct marking *marking, uint32_t label);

static inline void block_sum_add(struct block_sum *sum, uint64_t size)
{
    sum->bytes += (int64_t)size;
    sum->blocks++;
}

#endif
