#include "scan/marking/paths.h"

#include "base/xalloc.h"
#include "scan/graph/big_array.h"
#include "scan/marking/label_tree.h"

#include <stdlib.h>

/* The best way to an origin's blocks so far. It is the end of a path, unless the tree had no room for that. */
struct way {
    uint32_t node, label;
};

struct path_finder {
    struct marking *marking;
    struct label_tree tree;
    struct way *ways; /* node 0 is a root, and so means none */
};

static uint32_t add_block(struct path_finder *finder, uint32_t from, uint32_t block)
{
    struct marking *marking = finder->marking;
    const uint32_t label = marking->labels[block], node = label_tree_step(&finder->tree, from, label);
    struct label_node *nodes = finder->tree.nodes;
    block_sum_add(&nodes[node].sum, heap_block_size(&marking->blocks, block));
    struct way *way = &finder->ways[heap_block_origin(&marking->blocks, block)];
    if (way->node == 0 || nodes[node].sum.bytes > nodes[way->node].sum.bytes)
        *way = (struct way){node, label};
    if (label == label_of(LABEL_ORIGIN, 0))
        marking->labels[block] = nodes[node].top_label;
    return node;
}

static void keep_path(const struct path_finder *finder, struct way way, struct origin_sum *origin)
{
    const struct label_node *nodes = finder->tree.nodes;
    const size_t length = nodes[way.node].depth + 1 + (nodes[way.node].label != way.label);
    struct holder *path = xcheck(string_arena_take(&finder->marking->scan->arena, length * sizeof *path));
    path[length - 1] = holder_of_label(finder->marking, way.label);
    for (uint32_t node = way.node; node != NO_NODE; node = nodes[node].parent) {
        path[nodes[node].depth] = holder_of_label(finder->marking, nodes[node].label);
        path[nodes[node].depth].retained = nodes[node].sum;
    }
    for (size_t i = 0; i < length; i++)
        path[i].parent = (int32_t)i - 1;
    origin->path = path;
    origin->path_length = length;
}

static void keep_paths(const struct path_finder *finder)
{
    const struct scan *scan = finder->marking->scan;
    for (size_t i = 0; i < scan->origin_count; i++) {
        struct origin_sum *origin = &scan->origins[i];
        const struct way way = finder->ways[i];
        if (way.node != 0 && finder->tree.nodes)
            keep_path(finder, way, origin);
    }
}

bool paths_find(struct marking *marking, const struct visits *visits, struct stage stage)
{
    enum { AHEAD = 16 };
    struct path_finder finder = {.marking = marking, .ways = xalloc(marking->scan->origin_count, sizeof *finder.ways)};
    uint32_t *nodes = big_array_new(visits->count, sizeof *nodes), visit = 1;
    for (; visit < visits->count && stage_step(stage, visit, visits->count); visit++) {
        const uint32_t node = visits->nodes[visit];
        const uint32_t coming = visits->nodes[visit + AHEAD < visits->count ? visit + AHEAD : visit];
        if (is_block(marking, coming)) {
            __builtin_prefetch(&marking->labels[coming]);
            __builtin_prefetch(&marking->blocks.sizes[coming]);
        }
        nodes[visit] = is_block(marking, node)
                           ? add_block(&finder, nodes[visits->parents[visit]], node)
                           : label_tree_add_top(&finder.tree, label_of(LABEL_ROOT, node - marking->block_count));
    }
    if (visit == visits->count)
        keep_paths(&finder);
    big_array_free(nodes);
    label_tree_free(&finder.tree);
    free(finder.ways);
    return visit == visits->count;
}
