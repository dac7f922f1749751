#include "scan/marking/holders.h"

#include "base/order.h"
#include "base/xalloc.h"
#include "scan/graph/big_array.h"
#include "scan/marking/label_tree.h"

#include <stdlib.h>

enum { MOST_HOLDERS = 2000 };

/* The nearest root says something only about a block that has no dominator. */
static uint32_t add_block(struct label_tree *tree, const struct marking *marking, uint32_t from, uint32_t block)
{
    if (from == NO_NODE)
        return NO_NODE;
    uint32_t label = marking->labels[block];
    if (label_kind(label) == LABEL_ROOT && label_kind(tree->nodes[from].label) != LABEL_SHARED)
        label = label_of(LABEL_ORIGIN, 0);
    const uint32_t node = label_tree_step(tree, from, label);
    block_sum_add(&tree->nodes[node].sum, heap_block_size(&marking->blocks, block));
    return node;
}

/* Lost blocks have no node. */
static bool fold(struct label_tree *tree, const struct marking *marking, const struct visits *dominators,
                 struct stage stage)
{
    enum { AHEAD = 16 };
    uint32_t *nodes = big_array_new(dominators->count, sizeof *nodes), place = 1;
    nodes[0] = label_tree_add_top(tree, label_of(LABEL_SHARED, 0));
    for (; place < dominators->count && stage_step(stage, place, dominators->count); place++) {
        const uint32_t node = dominators->nodes[place], root = node - marking->block_count;
        const uint32_t coming = dominators->nodes[place + AHEAD < dominators->count ? place + AHEAD : place];
        if (is_block(marking, coming)) {
            __builtin_prefetch(&marking->labels[coming]);
            __builtin_prefetch(&marking->blocks.sizes[coming]);
        }
        if (is_block(marking, node))
            nodes[place] = add_block(tree, marking, nodes[dominators->parents[place]], node);
        else
            nodes[place] = root < marking->root_count ? label_tree_add_top(tree, label_of(LABEL_ROOT, root)) : NO_NODE;
    }
    big_array_free(nodes);
    return place == dominators->count;
}

static void add_sum(struct block_sum *sum, struct block_sum more)
{
    sum->bytes += more.bytes;
    sum->blocks += more.blocks;
}

/* A parent is at least as large as its child, and comes first on a tie. */
static int compare_nodes(const void *left, const void *right)
{
    const struct label_node *a = *(const struct label_node *const *)left, *b = *(const struct label_node *const *)right;
    return a->sum.bytes != b->sum.bytes ? COMPARE(b->sum.bytes, a->sum.bytes) : COMPARE(a, b);
}

/* Of the roots that do not fit, one holder keeps the sum. */
static void keep_largest(struct label_tree *tree, const struct marking *marking)
{
    struct label_node **order = xalloc(tree->count, sizeof(struct label_node *));
    for (size_t i = tree->count; i-- > 0;) {
        order[i] = &tree->nodes[i];
        if (order[i]->parent != NO_NODE)
            add_sum(&tree->nodes[order[i]->parent].sum, order[i]->sum);
    }
    qsort(order, tree->count, sizeof(struct label_node *), compare_nodes);

    struct scan *scan = marking->scan;
    struct holder others = {.kind = HOLDER_GLOBAL, .name = "(other roots)", .parent = -1};
    int32_t *kept_as = xalloc(tree->count, sizeof *kept_as);
    scan->holders = xalloc(MOST_HOLDERS + 1, sizeof *scan->holders);
    for (size_t i = 0; i < tree->count; i++) {
        const struct label_node *node = order[i];
        if (node->sum.blocks > 0 && scan->holder_count < MOST_HOLDERS) {
            struct holder holder = holder_of_label(marking, node->label);
            holder.parent = node->parent == NO_NODE ? -1 : kept_as[node->parent];
            holder.retained = node->sum;
            kept_as[node - tree->nodes] = (int32_t)scan->holder_count;
            scan->holders[scan->holder_count++] = holder;
        } else if (node->parent == NO_NODE) {
            add_sum(&others.retained, node->sum);
        }
    }
    if (others.retained.blocks > 0)
        scan->holders[scan->holder_count++] = others;
    free(kept_as);
    free(order);
}

/* A walk of the dominator tree. A class retains all that is passed while any of its objects is open, so an object
 * inside another of its class counts once. */
struct class_walk {
    const struct marking *marking;
    uint32_t *open; /* for each class */
    int64_t passed;
};

static void pass_block(struct class_walk *walk, uint32_t block, bool is_entering)
{
    const struct marking *marking = walk->marking;
    if (!is_block(marking, block))
        return;
    if (label_kind(marking->labels[block]) == LABEL_CLASS) {
        const uint32_t class = label_index(marking->labels[block]);
        if (is_entering ? walk->open[class]++ == 0 : --walk->open[class] == 0)
            marking->scan->classes[class].retained += is_entering ? -walk->passed : walk->passed;
    }
    if (is_entering)
        walk->passed += (int64_t)heap_block_size(&marking->blocks, block);
}

static void sum_classes(const struct marking *marking, const struct visits *dominators)
{
    uint32_t *children = big_array_new(dominators->count, sizeof *children); /* the next one to enter, or 0 */
    uint32_t *siblings = big_array_new(dominators->count, sizeof *siblings);
    for (uint32_t place = dominators->count - 1; place > 0; place--) {
        siblings[place] = children[dominators->parents[place]];
        children[dominators->parents[place]] = place;
    }
    struct class_walk walk = {.marking = marking, .open = xalloc(marking->scan->class_count, sizeof *walk.open)};
    for (uint32_t place = 0; place != 0 || children[0] != 0;) {
        const uint32_t child = children[place];
        pass_block(&walk, dominators->nodes[child != 0 ? child : place], child != 0);
        if (child != 0)
            children[place] = siblings[child];
        place = child != 0 ? child : dominators->parents[place];
    }
    free(walk.open);
    big_array_free(children);
    big_array_free(siblings);
}

bool holders_find(const struct marking *marking, const struct visits *dominators, struct stage stage)
{
    struct label_tree tree = {0};
    const bool is_done = fold(&tree, marking, dominators, stage);
    if (is_done)
        keep_largest(&tree, marking);
    label_tree_free(&tree);
    if (is_done && marking->scan->class_count > 0)
        sum_classes(marking, dominators);
    return is_done;
}
