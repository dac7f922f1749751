/* When each moment of a file was, and a way back to the trends as it stood at any of them. Moments are numbered from
 * 0. It takes eight bytes a moment, and SEEK_INDEX_STAGES copies of a trends. A zeroed seek index is empty. One thread
 * at a time. */
#ifndef SESSION_SEEK_INDEX_H
#define SESSION_SEEK_INDEX_H

#include "session/trends.h"

enum { SEEK_INDEX_STAGES = 6 };

struct seek_index {
    int64_t *times; /* never negative and never falling, whatever the clock did */
    size_t count, capacity;

    /* A stage is a run of moments over which the trends kept the width of its slots. Each is twice as long as the one
     * before, so the few longest cover nearly all of a file. */
    struct stage {
        size_t image, first, last; /* `image` is the first moment of its program image */
        struct trends *trends;     /* after the last moment */
    } stages[SEEK_INDEX_STAGES];
    size_t image, stage_first; /* of the newest moment */
    int64_t started;
};

/* Call it for each moment before that is added to the trends, and seek_index_finish after the last. */
bool seek_index_add(struct seek_index *seek_index, const struct snapshot *snapshot, const struct trends *trends);
bool seek_index_finish(struct seek_index *seek_index, const struct trends *trends);
void seek_index_free(struct seek_index *seek_index);

/* How many of its moments are older than that time. */
size_t seek_index_before(const struct seek_index *seek_index, int64_t time);

/* The moment that stands at that time: the last that is no later, or else the first. */
size_t seek_index_at(const struct seek_index *seek_index, int64_t time);

/* Adding the moments from `first` to the wanted one, to seek_index_resume's trends, gives the trends at that moment. */
struct seek_plan {
    size_t first;
    const struct trends *from; /* NULL if it begins empty */
};

struct seek_plan seek_index_plan(const struct seek_index *seek_index, size_t wanted);

struct trends *seek_index_resume(const struct seek_index *seek_index, struct seek_plan plan);

#endif
