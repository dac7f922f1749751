/* Adds up the rows and site usages of any snapshots whose figures do not overlap (segment/membership.h). Rows of one
 * name are one. One thread at a time. */
#ifndef SOURCE_TREE_MERGE_H
#define SOURCE_TREE_MERGE_H

#include "snapshot/snapshot.h"
#include "source/tree/code_merge.h"

enum merge_part {
    MERGE_ALL,
    MERGE_ENDED,   /* of a process that has just ended: its calls, and its peaks, which may have met the others' */
    MERGE_HISTORY, /* of those that ended earlier: their calls, and their peaks as lower bounds */
};

/* Zeroed, it is ready for merge_begin. */
struct merge {
    struct snapshot sum;
    struct id_index rows[GROUP_COUNT], usages;
    struct id_map row_maps[GROUP_COUNT]; /* from the rows of the snapshot that is being added */
    int64_t unseen_growth;               /* for the caller to raise: by so much PSS may have been higher */
};

void merge_begin(struct merge *merge);

/* `code` is NULL for a snapshot that has the tree's ids already. */
void merge_add(struct merge *merge, const struct snapshot *from, const struct code_map *code, enum merge_part part);

/* For a forked child without a segment, after merge_add: its allocator's pages hold its parent's blocks. */
void merge_add_shared_heap(struct merge *merge, const struct snapshot *from);

/* Works out the totals, and raises the peaks to those of the sum before. The shares of resident pages are in doubt by
 * `error`. */
void merge_finish(struct merge *merge, const struct snapshot *before, int64_t error);

/* Gives the rows of another of the tree's snapshots the peaks of the sum. */
void merge_give_peaks(const struct merge *merge, struct snapshot *snapshot);

void merge_free(struct merge *merge);

#endif
