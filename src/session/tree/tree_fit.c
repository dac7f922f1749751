/* Keeps a group's large rows in the window, by folding the smallest rows above them into (N more). */
#include "base/xalloc.h"
#include "session/tree/tree_builder.h"

#include <stdlib.h>

enum {
    LOWEST_WINDOW = 8,  /* a lower one is scrolled through in any case */
    LARGE_ONE_IN = 50,  /* of the group */
    FAVOURED_ROWS = 3,  /* so many children of a row that the user has opened are the last to go, and the first stays */
    CUT_AT_ONCE_IN = 8, /* of the lines that are too many: a cut may save several, as when its parent closes */
};

/* A row that could be cut. */
struct candidate {
    struct node *node;
    size_t line;
    bool is_first, is_favoured;
};

struct fit {
    struct candidate *candidates;
    size_t count, capacity;
};

void tree_fit_note(struct tree_builder *builder, const struct branch *branch, struct node *child, size_t rank,
                   size_t line)
{
    if (branch->line.depth == ROOT_DEPTH)
        return;
    struct fit *fit = builder->fit;
    const enum fold chosen = folds_get(builder->options->folds, &branch->line);
    const bool stays = chosen == FOLD_WHOLE || (chosen == FOLD_OPEN && rank == 0);
    /* What the user has opened should lead all the way down to a function. */
    for (size_t i = fit->count; stays && i-- > 0 && fit->candidates[i].line > line;)
        fit->candidates[i].is_favoured |= fit->candidates[i].is_first;
    if (stays || child->is_cut || builder->tree->lines[line].fold == FOLD_OPEN)
        return;
    XRESERVE(fit->candidates, fit->capacity, fit->count + 1);
    fit->candidates[fit->count++] =
        (struct candidate){child, line, rank == 0, chosen == FOLD_OPEN && rank < FAVOURED_ROWS};
}

static double weight_of(const struct line *line)
{
    return line->depth == 0 && tree_size(line->values) > 0 ? (double)tree_size(line->values) : 0;
}

/* Of the lines from `first` on. A third of the window is left for children. */
static size_t last_large_line(const struct tree *tree, size_t first, size_t height)
{
    double total = 0;
    for (size_t i = first; i < tree->count; i++)
        total += weight_of(&tree->lines[i]);
    size_t last = first;
    for (size_t i = first, rows = 0; i < tree->count && rows < height * 2 / 3; i++) {
        rows += tree->lines[i].depth == 0;
        if (tree->lines[i].kind == LINE_ROW && weight_of(&tree->lines[i]) > total / LARGE_ONE_IN)
            last = i;
    }
    return last;
}

static int cutting_order(const void *left, const void *right, void *context)
{
    const struct candidate *a = left, *b = right;
    const struct tree_builder *builder = context;
    return a->is_favoured != b->is_favoured ? a->is_favoured - b->is_favoured
                                            : builder->ops->compare_values(builder, b->node, a->node);
}

/* Returns whether the lines need making again. The group's heading, before `first`, takes a line too. */
static bool cut_some(struct tree_builder *builder, size_t first)
{
    struct fit *fit = builder->fit;
    const size_t height = builder->options->height, last = last_large_line(builder->tree, first, height);
    const size_t needed = last - first + 2;
    size_t above = 0;
    for (size_t i = 0; i < fit->count; i++)
        if (fit->candidates[i].line < last)
            fit->candidates[above++] = fit->candidates[i];
    if (height < LOWEST_WINDOW || needed <= height || above == 0)
        return false;
    qsort_r(fit->candidates, above, sizeof *fit->candidates, cutting_order, builder);
    for (size_t i = 0; i < above && i <= (needed - height) / CUT_AT_ONCE_IN; i++)
        fit->candidates[i].node->is_cut = true;
    return true;
}

void tree_add_fitted(struct tree_builder *builder, const struct branch *top)
{
    struct tree *tree = builder->tree;
    const size_t first = tree->count, first_hidden = tree->hidden_count;
    struct fit fit = {0};
    builder->fit = &fit;
    do {
        tree->count = first;
        tree->hidden_count = first_hidden;
        fit.count = 0;
        tree_add_children(builder, top);
    } while (cut_some(builder, first));
    builder->fit = NULL;
    free(fit.candidates);
}
