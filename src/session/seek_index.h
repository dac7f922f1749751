/* The time of each snapshot in a file, and checkpoints from which to rebuild the trends at any snapshot. Snapshots are
 * numbered from 0. A zeroed index is empty. One thread at a time. */
#ifndef SESSION_SEEK_INDEX_H
#define SESSION_SEEK_INDEX_H

#include "session/trends.h"

enum { SEEK_INDEX_STAGES = 6 };

struct seek_index {
    int64_t *times; /* never negative and never falling, whatever the clock did */
    size_t count, capacity;

    /* A stage is a run of snapshots during which the trends' slots kept their width. Each stage is twice as long as the
     * one before, so the few longest cover nearly all of a file. */
    struct stage {
        size_t image, first, last; /* `image` is the first snapshot of its program image */
        struct trends *trends;     /* as they stood after `last` */
    } stages[SEEK_INDEX_STAGES];
    size_t image, stage_first; /* of the newest snapshot */
    int64_t started;
};

/* Call the first before each snapshot is added to the trends, and the second after the last snapshot. */
void seek_index_add(struct seek_index *seek_index, const struct snapshot *snapshot, const struct trends *trends);
void seek_index_finish(struct seek_index *seek_index, const struct trends *trends);
void seek_index_free(struct seek_index *seek_index);

/* The number of snapshots that are older than that time. */
size_t seek_index_before(const struct seek_index *seek_index, int64_t time);

/* The last snapshot that is no later than that time, or else the first. */
size_t seek_index_at(const struct seek_index *seek_index, int64_t time);

/* To get the trends at the wanted snapshot, take those of seek_index_resume and add the snapshots from `first` on. */
struct seek_plan {
    size_t first;
    const struct trends *from; /* NULL to start from empty trends */
};

struct seek_plan seek_index_plan(const struct seek_index *seek_index, size_t wanted);

struct trends *seek_index_resume(const struct seek_index *seek_index, struct seek_plan plan);

#endif
