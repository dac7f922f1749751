#include "scan/tables/sum_tree.h"

#include "base/bounds.h"
#include "base/xalloc.h"
#include "scan/tables/scan_tables.h"
#include "snapshot/snapshot.h"

#include <stdlib.h>
#include <string.h>

void sum_add(struct block_sum *sum, struct block_sum term)
{
    sum->bytes += term.bytes;
    sum->blocks = term.blocks == UNAVAILABLE || sum->blocks == UNAVAILABLE ? UNAVAILABLE : sum->blocks + term.blocks;
}

size_t sum_tree_add(struct sum_tree *tree, size_t parent, const char *name, const struct sum_term *term)
{
    char *key = xformat("%zx %s", parent, name);
    size_t index;
    name_map_number(&tree->keys, key, &index);
    free(key);
    if (index == tree->count) {
        XRESERVE(tree->nodes, tree->capacity, tree->count + 1);
        tree->nodes[tree->count++] = (struct sum_node){
            .name = strchr(name_map_name(&tree->keys, index), ' ') + 1, .parent = parent, .most_bytes = -1};
    }
    struct sum_node *node = &tree->nodes[index];
    sum_add(&node->sum, term->sum);
    node->second += term->second;
    if (term->sum.bytes > node->most_bytes) {
        node->most_bytes = term->sum.bytes;
        node->largest = term->item;
    }
    return index;
}

struct table_row *sum_row_add(struct table *table, const struct table_row *head, struct block_sum sum)
{
    struct table_row *row = table_add_row(table, head);
    table_set_int(row, SCAN_BYTES, sum.bytes);
    if (sum.blocks != UNAVAILABLE)
        table_set_int(row, SCAN_BLOCKS, sum.blocks);
    return row;
}

struct rank {
    int64_t bytes;
    size_t node;
};

static int compare_ranks(const void *left, const void *right)
{
    const struct rank *a = left, *b = right;
    return a->bytes != b->bytes ? (a->bytes > b->bytes ? -1 : 1) : (a->node > b->node) - (a->node < b->node);
}

/* No node ranks above its parent. */
static struct rank *rank_nodes(const struct sum_tree *tree)
{
    struct rank *ranks = xalloc(tree->count + 1, sizeof *ranks);
    for (size_t i = 0; i < tree->count; i++) {
        const struct sum_node *node = &tree->nodes[i];
        const int64_t ceiling = node->parent == SUM_TREE_TOP ? INT64_MAX : ranks[node->parent].bytes;
        ranks[i] = (struct rank){smaller(node->sum.bytes, ceiling), i};
    }
    qsort(ranks, tree->count, sizeof *ranks, compare_ranks);
    return ranks;
}

static struct table_row *row_of(const struct sum_tree *tree, size_t node)
{
    return node < tree->count ? tree->nodes[node].row : NULL;
}

static void add_others(const struct sum_tree *tree, struct table *table)
{
    struct block_sum *others = xalloc(tree->count + 1, sizeof *others); /* by parent, and last for the top */
    for (const struct sum_node *node = tree->nodes; node < tree->nodes + tree->count; node++)
        if (!node->row)
            sum_add(&others[node->parent == SUM_TREE_TOP ? tree->count : node->parent], node->sum);
    for (size_t i = 0; i <= tree->count; i++)
        if (others[i].blocks != 0 && (i == tree->count || row_of(tree, i)))
            sum_row_add(table,
                        &(struct table_row){.name = SCAN_OTHERS, .parent = row_of(tree, i), .severity = TABLE_FAINT},
                        others[i]);
    free(others);
}

void sum_tree_fill(struct sum_tree *tree, struct table *table, size_t most_rows)
{
    struct rank *ranks = rank_nodes(tree);
    for (size_t i = 0; i < tree->count; i++) {
        struct sum_node *node = &tree->nodes[ranks[i].node];
        const struct table_row head = {.name = node->name, .parent = row_of(tree, node->parent), .folded = true};
        if (i < most_rows)
            node->row = sum_row_add(table, &head, node->sum);
    }
    free(ranks);
    add_others(tree, table);
}

void sum_tree_free(struct sum_tree *tree)
{
    mem_free(tree->nodes);
    name_map_free(&tree->keys);
    *tree = (struct sum_tree){0};
}
