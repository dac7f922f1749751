/* The engine that turns any rows into lines: it filters, sorts, folds and cuts short each level. An adapter links its
 * rows as nodes, and says through row_ops how they compare and what their lines hold. One thread at a time. */
#ifndef SESSION_TREE_TREE_BUILDER_H
#define SESSION_TREE_TREE_BUILDER_H

#include "session/tree/tree.h"

/* The first member of an adapter's own node. */
struct node {
    struct node *children, *next;
    uint32_t child_count;
    bool matches; /* the filter; the engine passes a match on to the children */
    bool wanted;  /* it matches, or a node under it does */
    bool is_cut;  /* to fit the window */
};

/* Link from the leaves up, so that the child's `wanted` is final. */
static inline void node_add_child(struct node *parent, struct node *child)
{
    child->wanted |= child->matches;
    child->next = parent->children;
    parent->children = child;
    parent->child_count++;
    parent->wanted |= child->wanted;
}

/* The first member of an adapter's own builder. */
struct tree_builder {
    struct tree *tree;
    const struct tree_options *options;
    const struct row_ops *ops;
    bool by_name, reverse; /* the order in which the kept rows are shown */
    struct fit *fit;       /* while tree_add_fitted runs; else NULL */
};

/* A line, and the rows under it. */
struct branch {
    struct line line;
    const struct node *node; /* whose children those rows are */
    size_t limit;            /* on their number; 0 for none */
    bool usually_open;
    bool opens_for_any_filter;

    /* Adds a line for what the children leave of the branch's values; or NULL. */
    void (*add_rest)(struct tree_builder *builder, const struct branch *branch);
};

struct row_ops {
    /* As for qsort, with no ties. The limit keeps the rows that come first by value. */
    int (*compare_values)(const struct tree_builder *builder, const struct node *a, const struct node *b);
    int (*compare_names)(const struct tree_builder *builder, const struct node *a, const struct node *b);

    /* Calls tree_add_branch for a row that is kept. */
    void (*add_row)(struct tree_builder *builder, const struct line *parent, struct node *node, bool is_first);

    /* The "(N more)" line, with the sums of the rows that are not kept, which come in no order. */
    struct line (*sum_hidden)(struct tree_builder *builder, const struct line *parent, struct node *const *nodes,
                              size_t count);
};

/* The depth of the line that stands for the top, and is never added. */
enum { ROOT_DEPTH = -1 };

/* Adds the line and, unless it is folded, its children. */
void tree_add_branch(struct tree_builder *builder, struct branch *branch);

/* Returns how many of them have a line of their own. */
size_t tree_add_children(struct tree_builder *builder, const struct branch *branch);

/* tree_fit.c: adds the top's children, and cuts the smallest rows under them until the large ones fit the window. */
void tree_add_fitted(struct tree_builder *builder, const struct branch *top);

/* Tells it that the branch's child with that rank has got the line with that index. */
void tree_fit_note(struct tree_builder *builder, const struct branch *branch, struct node *child, size_t rank,
                   size_t line);

#endif
