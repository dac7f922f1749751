/* The call tree behind a row: the functions that allocated at the top, and under each its callers. It is made as the
 * rows of a snapshot of its own, so that it is sorted, folded and compared like any group. One thread at a time. */
#ifndef SESSION_CALL_TREE_H
#define SESSION_CALL_TREE_H

#include "session/code_rows.h"
#include "source/source.h"

/* Past this many rows, further callers are left out. */
enum { CALLS_MAX_ROWS = 20000 };

/* The shares that a row stands for. A part that is "" takes any. A tag of Default or Platform takes those under it. */
struct subject {
    enum group_id group; /* Default, Summary or Platform */
    struct code_row code_row;
};

/* False for a row that has no code behind it. */
bool subject_of_row(enum group_id group, const char *name, struct subject *subject);
bool subject_has(const struct subject *subject, const struct snapshot *moment, const struct function_usage *share);

/* Functions, or its Platform twin. */
enum group_id calls_group(const struct subject *subject);

/* Fills that group of `calls`, which stays off if the moment has no shares. A row's name is an origin's, with a key for
 * its place in the tree as the tag; its summary is "FILE:LINE", or NULL. Fails only when out of memory. */
bool calls_build(struct snapshot *calls, struct source *source, const struct snapshot *moment,
                 const struct subject *subject);

#endif
