/* The processes of a run as one, for its captures and its budgets, and a bound on what that misses. Main thread only.
 */
#ifndef CLI_RUN_RUN_TREE_H
#define CLI_RUN_RUN_TREE_H

#include "cli/run/family/family.h"
#include "cli/run/family/overlap.h"
#include "proc/descendants.h"

/* Zero it, and set the first three. */
struct run_tree {
    bool is_asked_for; /* by --tree, so it is read from the start */
    bool is_recorded;  /* it is then read from when there are two processes at once */
    bool needs_names;  /* in `latest` */

    struct source *source; /* NULL until then */
    struct snapshot latest;
    int64_t due;

    struct overlap unread; /* the images that came and went between two readings */
};

/* After each scan. Returns whether `latest` is new; with `last` it is, if there is a tree. */
bool run_tree_step(struct run_tree *tree, struct family *family, const struct descendants *descendants, bool last);

/* A handle for a capture. */
struct source *run_tree_open(const struct run_tree *tree, struct error *error);

/* After the last step. */
struct omissions run_tree_omissions(const struct run_tree *tree);

void run_tree_free(struct run_tree *tree);

#endif
