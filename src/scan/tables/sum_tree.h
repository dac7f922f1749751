/* Sums of blocks in a tree, merged by name, on their way into a table. A zeroed tree is empty. One thread at a time. */
#ifndef SCAN_TABLES_SUM_TREE_H
#define SCAN_TABLES_SUM_TREE_H

#include "base/name_map.h"
#include "scan/scan.h"
#include "snapshot/table.h"

#define SUM_TREE_TOP SIZE_MAX

struct sum_node {
    const char *name;
    size_t parent;
    struct block_sum sum;
    int64_t second;        /* other bytes that add up likewise */
    size_t largest;        /* the `item` of its largest term */
    int64_t most_bytes;    /* of that term */
    struct table_row *row; /* after sum_tree_fill; NULL if it was left out */
};

struct sum_tree {
    struct sum_node *nodes; /* a parent comes before its children */
    size_t count, capacity;
    struct name_map keys;
};

struct sum_term {
    struct block_sum sum;
    int64_t second;
    size_t item; /* the caller's number for it */
};

/* Adds to that child of `parent` alone, which is made if need be, and returns its index. */
size_t sum_tree_add(struct sum_tree *tree, size_t parent, const char *name, const struct sum_term *term);

/* Adds the largest nodes as folded rows, largest first, with SCAN_BYTES and SCAN_BLOCKS. The rest of each level are
 * summed in a row SCAN_OTHERS. */
void sum_tree_fill(struct sum_tree *tree, struct table *table, size_t most_rows);

void sum_tree_free(struct sum_tree *tree);

/* Blocks may be UNAVAILABLE. */
void sum_add(struct block_sum *sum, struct block_sum term);

/* A row with SCAN_BYTES and SCAN_BLOCKS. Blocks that are UNAVAILABLE stay blank. */
struct table_row *sum_row_add(struct table *table, const struct table_row *head, struct block_sum sum);

#endif
