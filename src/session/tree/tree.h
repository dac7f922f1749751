/* A snapshot's groups and tables as lines: sorted, folded, filtered and cut short, so that each level still adds up to
 * its parent. Lines borrow their text from the snapshot. A zeroed tree is empty. One thread at a time. */
#ifndef SESSION_TREE_TREE_H
#define SESSION_TREE_TREE_H

#include "budget/budget_result.h"
#include "session/baseline.h"
#include "session/trends.h"

enum line_kind {
    LINE_HEADING, /* begins a group or a table */
    LINE_ROW,
    LINE_SELF, /* what a parent holds beside its children */
    LINE_GONE, /* the change in code that held memory at the baseline and has no row now */
    LINE_MORE, /* the siblings that have no line */
    LINE_TOTAL,
    LINE_DIVIDER, /* says what the lines under it are */
    LINE_LOSS,    /* a number of events, in VALUE_BYTES */
    LINE_SET_OFF, /* stands for the rows of a tag set that is off */
    LINE_TITLES,  /* of the columns under it */
    LINE_CAPTION, /* a line of a table's caption, in the label */
    LINE_GRAPH,
    LINE_TABLE_ROW,
    LINE_TABLE_MORE,
};

/* The group of every table's lines. Their paths are keys from tree_key, and their values are unavailable. */
#define GROUP_TABLES GROUP_COUNT

enum fold {
    FOLD_LEAF,
    FOLD_OPEN,
    FOLD_CLOSED,
    FOLD_WHOLE, /* only as a choice: open, and not cut short to fit the window */
};

/* Group, kind and path tell a line from any other, also from one snapshot to the next. */
struct line {
    enum group_id group;
    enum line_kind kind;
    const char *path;      /* for SELF, GONE and MORE the parent's, which is "" at the top */
    const char *label;     /* the last part of the path */
    const struct row *row; /* of a ROW */
    const char *location;  /* of a ROW in a call tree: "FILE:LINE" or ""; else NULL */
    bool is_call;          /* a frame of a call tree, whose path means nothing to the user */
    int depth;
    enum fold fold;
    bool estimate;
    bool resident_is_estimate;
    bool in_sum; /* a part of the group's Total */
    int64_t values[VALUE_COUNT];
    size_t hidden, first_hidden; /* for MORE: how many, and where tree.hidden names them */

    const struct section *section;     /* the caller's record of the table; NULL in a group */
    const struct table_row *table_row; /* of a TABLE_ROW */
    const struct table_cell *cells;    /* of a TABLE_ROW or TABLE_MORE */
    int number;                        /* which line of a caption; of a graph, from the bottom up */
};

/* What orders the rows by size and gives their shares: the resident bytes, where the group tells those apart. */
static inline int64_t tree_size(const int64_t values[VALUE_COUNT])
{
    return values[values[VALUE_RESIDENT] != UNAVAILABLE ? VALUE_RESIDENT : VALUE_BYTES];
}

static inline bool tree_is_calls(enum row_value value)
{
    return value == VALUE_CALLS || value == VALUE_CALL_RATE;
}

struct tree {
    struct line *lines;
    size_t count, capacity;
    const char **hidden;
    size_t hidden_count, hidden_capacity;
    struct string_arena *text; /* what the lines of tables cannot borrow */
};

/* Which parents are closed. Zeroed, tags show the tags under them, Untagged alone shows its libraries, and its largest
 * libraries show their functions. */
struct folds {
    bool closed; /* all parents, unless chosen otherwise */
    bool opened; /* the rows of tables that begin folded, unless chosen otherwise */
    struct name_map chosen[GROUP_TABLES + 1];
};

struct tree_options {
    enum row_value sort;      /* largest first; VALUE_NONE orders by name */
    const char *table_sort;   /* a column's name, for the tables that have it; SORT_BY_NAME; or "" */
    bool reverse;             /* of the rows that are kept: the largest are kept either way */
    size_t max_per_level;     /* 0 for no limit */
    size_t auto_expand;       /* a lower limit for code that the user has not opened; or 0 */
    size_t height;            /* of the window, which children must not push a group's large rows out of; or 0 */
    const char *filter;       /* keeps the paths that hold this text in any letter case, and their ancestors; or "" */
    uint32_t resident_groups; /* a bit for each that shows its resident bytes even if they hardly differ */
    const struct folds *folds;
    const struct baseline *baseline;
    const struct baseline *pace;        /* a snapshot a little earlier, for rates; or NULL */
    const struct budget_result *result; /* on this snapshot, for its budgets; or NULL */
    const struct call_tree *calls;      /* whose rows the group is; or NULL */
};

/* Appends a group, from its heading on. */
void tree_add_group(struct tree *tree, const struct snapshot *snapshot, enum group_id group,
                    const struct tree_options *options);

/* Appends a table's rows, as lines that are otherwise like the pattern. The filter also searches cells of text. */
void tree_add_table(struct tree *tree, const struct table *table, const struct line *pattern,
                    const struct tree_options *options);

struct line tree_blank_line(enum line_kind kind, const char *path);
void tree_add_line(struct tree *tree, const struct line *line);

/* Joins two names into one that lasts as long as the lines. */
const char *tree_key(struct tree *tree, const char *above, const char *name);

void tree_clear(struct tree *tree);
void tree_free(struct tree *tree);

#define SORT_BY_NAME "name"
#define NO_COLUMN SIZE_MAX

/* By its name or its title, in any letter case. */
size_t tree_column_named(const struct table *table, const char *name);

/* The column that orders the table: the chosen column, if the table has it and can be sorted, and else the table's
 * default. */
size_t tree_sort_column(const struct table *table, const char *chosen);

/* The row of Default that a tag set adds up to. */
enum builtin_row tree_total_row(enum group_id set);

enum { TREE_MAX_POINTS = 128 };

/* As trends_read, for any line. */
void tree_trend(const struct tree *tree, const struct line *line, const struct trends *trends, enum trends_range range,
                int64_t *points, size_t count);

void folds_set(struct folds *folds, enum group_id group, const char *path, bool closed);

/* The same for a line of any kind that folds. */
void folds_set_line(struct folds *folds, const struct line *line, bool closed);
void folds_set_whole(struct folds *folds, const struct line *line);

/* FOLD_LEAF if the user has not chosen. */
enum fold folds_get(const struct folds *folds, const struct line *line);

/* Forgets every choice, and so also frees them. */
void folds_set_all(struct folds *folds, bool closed);

#endif
