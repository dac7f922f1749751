/* When each moment of a file was, and a way back to the history as it stood at any of them. Moments are numbered from
 * 0. It takes eight bytes a moment, and TIMELINE_STAGES copies of a history. A zeroed timeline is empty. One thread at
 * a time. */
#ifndef SESSION_SEEK_INDEX_H
#define SESSION_SEEK_INDEX_H

#include "session/trends.h"

enum { TIMELINE_STAGES = 6 };

struct timeline {
    int64_t *times; /* never negative and never falling, whatever the clock did */
    size_t count, capacity;

    /* A stage is a run of moments over which the history kept the width of its slots. Each is twice as long as the one
     * before, so the few longest cover nearly all of a file. */
    struct stage {
        size_t image, first, last; /* `image` is the first moment of its program image */
        struct history *history;   /* after the last moment */
    } stages[TIMELINE_STAGES];
    size_t image, stage_first; /* of the newest moment */
    int64_t started;
};

/* Call it for each moment before that is added to the history, and timeline_finish after the last. Both fail only when
 * out of memory. */
bool timeline_add(struct timeline *timeline, const struct snapshot *moment, const struct history *history);
bool timeline_finish(struct timeline *timeline, const struct history *history);
void timeline_free(struct timeline *timeline);

/* How many of its moments are older than that time. */
size_t timeline_before(const struct timeline *timeline, int64_t time);

/* The moment that stands at that time: the last that is no later, or else the first. */
size_t timeline_at(const struct timeline *timeline, int64_t time);

/* Adding the moments from `first` to the wanted one, to timeline_resume's history, gives the history at that moment. */
struct resumption {
    size_t first;
    const struct history *from; /* NULL if it begins empty */
};

struct resumption timeline_plan(const struct timeline *timeline, size_t wanted);

/* NULL when out of memory. */
struct history *timeline_resume(const struct timeline *timeline, struct resumption plan);

#endif
