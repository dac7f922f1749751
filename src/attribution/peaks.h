/* The highest value seen of each row that attribution makes, in one program image. A zeroed struct is empty. One
 * thread at a time. */
#ifndef ATTRIBUTION_PEAKS_H
#define ATTRIBUTION_PEAKS_H

#include "base/name_map.h"
#include "snapshot/snapshot.h"

struct peaks {
    bool in_past; /* the current snapshot is from the past, so its peaks must not count the present's */
    int64_t started;
    int64_t highest_heap;              /* in the snapshots whose rows are here */
    struct name_map rows[GROUP_COUNT]; /* to items */
    struct peak {
        int64_t past, any;
    } * items;
    size_t count, capacity;
};

/* Call it before the rows of each snapshot. */
void peaks_begin(struct peaks *peaks, const struct snapshot *snapshot, bool past);

/* Remembers the row's bytes and peak, and raises the peak to what is remembered. */
void peaks_note(struct peaks *peaks, enum group_id group, struct row *row);

/* Raises the peaks of a finished snapshot of the present to what has been noted since, which must
 * include the heap's peak. */
void peaks_recall(struct peaks *peaks, struct snapshot *snapshot);

/* After a jump, past snapshots start their peaks anew. The present keeps them. */
void peaks_forget_past(struct peaks *peaks);

void peaks_free(struct peaks *peaks);

#endif
