/* A memory profile as a call tree: the functions that allocated at the top, and under each its callers. Its nodes are
 * rows, so that it is sorted, folded and compared like any group. A zeroed tree is empty. One thread at a time. */
#ifndef SESSION_CALL_TREE_H
#define SESSION_CALL_TREE_H

#include "profile/profile.h"
#include "snapshot/snapshot.h"

/* Past this many rows, further callers are left out. */
enum { CALL_TREE_MAX_ROWS = 20000 };

struct call_tree {
    struct snapshot rows;   /* named as code rows are, with a hash of the path from the top in place of the tag */
    enum group_id group;    /* that holds them: Functions or PlatformFunctions; it is off for a profile with no types */
    const char **locations; /* by row */
    size_t location_capacity;
};

/* Replaces the tree, and reuses its memory. It keeps nothing of the profile. */
void call_tree_build(struct call_tree *tree, const struct profile *profile, bool mappings);
void call_tree_free(struct call_tree *tree);

/* "FILE:LINE" of one of the tree's rows, or "". */
const char *call_tree_location(const struct call_tree *tree, const struct row *row);

#endif
