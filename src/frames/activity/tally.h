/* Amounts, summed by thread, kind and stack. The ids are those of an activity log (activity_log.h). A zeroed tally is
 * empty. One thread at a time. */
#ifndef FRAMES_ACTIVITY_TALLY_H
#define FRAMES_ACTIVITY_TALLY_H

#include "base/id_index.h"

/* Recordings hold these values, so add only at the end. */
enum activity_kind {
    /* What a thread may be doing. The first three are sampled, with a stack where that could be had. */
    ACTIVITY_RUNNING, /* in its own code */
    ACTIVITY_KERNEL,
    ACTIVITY_BLOCKED,
    ACTIVITY_RUNNABLE, /* waiting for a processor */
    ACTIVITY_STATE_COUNT,

    /* What the scheduler has counted, with no stack. The samples only say how to share these out. */
    ACTIVITY_ALL_ON_PROCESSOR = ACTIVITY_STATE_COUNT,
    ACTIVITY_ALL_BLOCKED,

    ACTIVITY_ALLOCATED, /* bytes and not nanoseconds, by any thread; the stack is one function */
    ACTIVITY_KIND_COUNT,
};

struct tally_key {
    uint32_t thread;
    enum activity_kind kind;
    uint32_t stack; /* its innermost node; 0 if it is not known */
};

struct tally_item {
    struct tally_key key;
    int64_t amount;
};

struct tally {
    struct tally_item *items;
    size_t count, capacity;
    struct id_index index;
};

/* An amount of 0 adds no item. Sums saturate. */
void tally_add(struct tally *tally, struct tally_key key, int64_t amount);
void tally_add_items(struct tally *tally, const struct tally_item *items, size_t count);

/* 0 if there is no such item. */
int64_t tally_get(const struct tally *tally, struct tally_key key);

/* Largest first, and equal amounts by rising stack. */
void tally_sort(struct tally *tally);

void tally_clear(struct tally *tally);
void tally_free(struct tally *tally);

#endif
