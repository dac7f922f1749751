#include "base/string_arena.h"
#include "base/xalloc.h"
#include "session/tree/tree_builder.h"

#include <stdlib.h>
#include <string.h>

void tree_add_line(struct tree *tree, const struct line *line)
{
    XRESERVE(tree->lines, tree->capacity, tree->count + 1);
    tree->lines[tree->count++] = *line;
}

struct line tree_blank_line(enum line_kind kind, const char *path)
{
    struct line line = {.kind = kind, .path = path, .label = path};
    for (enum row_value value = 0; value < VALUE_COUNT; value++)
        line.values[value] = UNAVAILABLE;
    return line;
}

const char *tree_key(struct tree *tree, const char *above, const char *name)
{
    char *key = string_arena_take(&tree->text, strlen(above) + 1 + strlen(name) + 1);
    strcpy(stpcpy(stpcpy(key, above), "\t"), name); /* NOLINT(clang-analyzer-security.insecureAPI.strcpy) */
    return key;
}

static int keeping_order(const void *left, const void *right, void *context)
{
    const struct node *a = *(struct node *const *)left, *b = *(struct node *const *)right;
    const struct tree_builder *builder = context;
    return a->wanted != b->wanted ? b->wanted - a->wanted : builder->ops->compare_values(builder, a, b);
}

static int showing_order(const void *left, const void *right, void *context)
{
    const struct node *a = *(struct node *const *)left, *b = *(struct node *const *)right;
    const struct tree_builder *builder = context;
    const int order = (builder->by_name ? builder->ops->compare_names : builder->ops->compare_values)(builder, a, b);
    return builder->reverse ? -order : order;
}

static void swap_nodes(struct node **a, struct node **b)
{
    struct node *first = *a;
    *a = *b;
    *b = first;
}

/* In a heap whose root is the node that would be kept last. */
static void sift_down(struct tree_builder *builder, struct node **heap, size_t count, size_t at)
{
    for (size_t child; (child = 2 * at + 1) < count; at = child) {
        if (child + 1 < count && keeping_order(&heap[child + 1], &heap[child], builder) > 0)
            child++;
        if (keeping_order(&heap[child], &heap[at], builder) < 0)
            return;
        swap_nodes(&heap[child], &heap[at]);
    }
}

/* Brings the first `limit` nodes in keeping order to the front, sorted. The others may be 100,000, and stay unsorted.
 */
static void sort_first(struct tree_builder *builder, struct node **nodes, size_t count, size_t limit)
{
    for (size_t i = limit / 2; limit < count && i-- > 0;)
        sift_down(builder, nodes, limit, i);
    for (size_t i = limit; i < count; i++) {
        if (keeping_order(&nodes[i], &nodes[0], builder) < 0) {
            swap_nodes(&nodes[i], &nodes[0]);
            sift_down(builder, nodes, limit, 0);
        }
    }
    qsort_r(nodes, limit, sizeof(struct node *), keeping_order, builder);
}

/* The caller frees the array. */
static struct node **list_children(const struct node *parent)
{
    struct node **nodes = xalloc(parent->child_count + 1, sizeof(struct node *)), **end = nodes;
    for (struct node *child = parent->children; child; child = child->next) {
        child->matches |= parent->matches;
        child->wanted |= parent->matches;
        *end++ = child;
    }
    return nodes;
}

/* Brings the nodes that get a line to the front, in keeping order, and returns their number. */
static size_t choose_kept(struct tree_builder *builder, struct node **nodes, size_t count, size_t limit)
{
    size_t kept = 0;
    sort_first(builder, nodes, count, limit);
    for (size_t i = 0; i < limit; i++)
        if (nodes[i]->wanted && !nodes[i]->is_cut)
            swap_nodes(&nodes[kept++], &nodes[i]);
    /* "(1 more)" would take as much room. */
    return kept + (kept > 0 && kept + 1 == count && nodes[kept]->is_cut);
}

size_t tree_add_children(struct tree_builder *builder, const struct branch *branch)
{
    const size_t count = branch->node->child_count;
    struct node **nodes = list_children(branch->node);
    const size_t limit = branch->limit == 0 || branch->limit > count ? count : branch->limit;
    const size_t kept = choose_kept(builder, nodes, count, limit);
    if (builder->by_name || builder->reverse)
        qsort_r(nodes, kept, sizeof(struct node *), showing_order, builder);

    for (size_t i = 0; i < kept; i++) {
        const size_t line = builder->tree->count;
        builder->ops->add_row(builder, &branch->line, nodes[i], i == 0);
        if (builder->fit)
            tree_fit_note(builder, branch, nodes[i], i, line);
    }
    if (branch->add_rest)
        branch->add_rest(builder, branch);
    if (kept < count) {
        struct line more = builder->ops->sum_hidden(builder, &branch->line, nodes + kept, count - kept);
        more.depth = branch->line.depth + 1;
        more.hidden = count - kept;
        tree_add_line(builder->tree, &more);
    }
    free(nodes);
    return kept;
}

/* The user's choice, or else the usual state. A match of the filter must not hide in a fold. */
static enum fold fold_of(const struct tree_options *options, const struct branch *branch)
{
    const bool hides_match = branch->node->wanted && !branch->node->matches;
    if (*options->filter && (hides_match || branch->opens_for_any_filter))
        return FOLD_OPEN;
    const enum fold chosen = folds_get(options->folds, &branch->line);
    if (chosen != FOLD_LEAF)
        return chosen == FOLD_CLOSED ? FOLD_CLOSED : FOLD_OPEN;
    return branch->usually_open && !options->folds->closed ? FOLD_OPEN : FOLD_CLOSED;
}

void tree_add_branch(struct tree_builder *builder, struct branch *branch)
{
    branch->line.fold = branch->node->children ? fold_of(builder->options, branch) : FOLD_LEAF;
    struct tree *tree = builder->tree;
    const size_t at = tree->count;
    tree_add_line(tree, &branch->line);
    if (branch->line.fold != FOLD_OPEN || tree_add_children(builder, branch) > 0 || !builder->fit)
        return;
    /* All of its children were cut, so it closes, unless the user has opened its (self). */
    if (tree->lines[at + 1].fold != FOLD_OPEN) {
        tree->lines[at].fold = FOLD_CLOSED;
        tree->count = at + 1;
    }
}

void tree_clear(struct tree *tree)
{
    tree->count = tree->hidden_count = 0;
    string_arena_clear(tree->text);
}

void tree_free(struct tree *tree)
{
    mem_free(tree->lines);
    mem_free(tree->hidden);
    string_arena_free(tree->text);
    *tree = (struct tree){0};
}
