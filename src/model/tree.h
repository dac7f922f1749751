/* A snapshot's groups as the lines of a table: sorted, folded, filtered and cut short, so that each level still adds
 * up to its parent. Lines borrow their text from the snapshot. A zeroed tree is empty. One thread at a time. */
#ifndef MODEL_TREE_H
#define MODEL_TREE_H

#include "model/baseline.h"
#include "model/history.h"
#include "model/verdict.h"

enum line_kind {
    LINE_HEADING, /* begins a group */
    LINE_ROW,
    LINE_SELF, /* what a parent holds beside its children */
    LINE_GONE, /* the change in code that held memory at the baseline and has no row now */
    LINE_MORE, /* the siblings that have no line */
    LINE_TOTAL,
    LINE_DIVIDER, /* says what the lines under it are */
    LINE_LOSS,    /* a number of events, in FIGURE_BYTES */
    LINE_SET_OFF, /* stands for the rows of a tag set that is off */
};

enum fold { FOLD_LEAF, FOLD_OPEN, FOLD_CLOSED };

/* Group, kind and path tell a line from any other, also from one snapshot to the next. */
struct line {
    enum group_id group;
    enum line_kind kind;
    const char *path;      /* for SELF, GONE and MORE the parent's, which is "" at the top */
    const char *label;     /* the last part of the path */
    const struct row *row; /* of a ROW */
    bool is_call;          /* a frame of a call tree, whose path means nothing to the user */
    int depth;
    enum fold fold;
    bool estimate;
    bool in_sum; /* a part of the group's Total */
    int64_t figures[FIGURE_COUNT];
    size_t hidden, first_hidden; /* for MORE: how many, and where tree.hidden names them */
};

struct tree {
    struct line *lines;
    size_t count, capacity;
    const char **hidden;
    size_t hidden_count, hidden_capacity;
};

/* Which parents are closed. Zeroed, tags show the tags under them, Untagged alone shows its libraries, and the largest
 * of those their functions. */
struct folds {
    bool closed; /* unless chosen otherwise */
    struct name_map chosen[GROUP_COUNT];
};

struct tree_options {
    enum figure sort;     /* largest first; FIGURE_NONE orders by name */
    bool reverse;         /* of the rows that are kept: the largest are kept either way */
    size_t max_per_level; /* 0 for no limit */
    size_t glance;        /* a lower limit for code that the user has not opened; or 0 */
    const char *filter;   /* keeps the paths that hold this text in any letter case, and their ancestors; or "" */
    const struct folds *folds;
    const struct baseline *baseline;
    const struct baseline *pace;   /* a moment a little earlier, for rates; or NULL */
    const struct verdict *verdict; /* on this snapshot, for its budgets; or NULL */
    bool calls;                    /* the group is from calls_build */
};

/* Appends a group. Fails only when out of memory. */
bool tree_add_group(struct tree *tree, const struct snapshot *snapshot, enum group_id group,
                    const struct tree_options *options);
void tree_clear(struct tree *tree);
void tree_free(struct tree *tree);

/* The row of Default that a tag set adds up to. */
const char *tree_total_row(enum group_id set);

enum { TREE_MAX_POINTS = 128 };

/* As history_read, for any line. */
void tree_trend(const struct tree *tree, const struct line *line, const struct history *history,
                enum history_range range, int64_t *points, size_t count);

bool folds_set(struct folds *folds, enum group_id group, const char *path, bool closed);

/* The same for a line of any kind that folds. */
bool folds_set_line(struct folds *folds, const struct line *line, bool closed);

/* FOLD_LEAF if the user has not chosen. */
enum fold folds_get(const struct folds *folds, const struct line *line);

/* Forgets every choice, and so also frees them. */
void folds_set_all(struct folds *folds, bool closed);

#endif
