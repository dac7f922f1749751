/* What the sampler has seen since it was last asked, with no names yet. Times are as clock_now. A zeroed batch is
 * empty. One thread at a time. */
#ifndef CPU_SAMPLER_BATCH_H
#define CPU_SAMPLER_BATCH_H

#include "cpu/sampler/unwind.h"
#include "frames/activity/tally.h"

/* An amount of time that lies evenly between two moments, which may be the same. */
struct slice {
    int64_t begin, end, amount;
    int32_t thread_id;
    enum activity_kind kind;
    uint32_t first, depth; /* of its stack, in the batch's sites */
    bool is_whole;
};

struct sampled_thread {
    int32_t id, own_id; /* here, and in the process's PID namespace */
    char name[16];      /* any bytes */
    bool has_ended;
};

struct batch {
    int64_t until;
    struct slice *slices;
    uint32_t *sites;
    struct sampled_thread *threads; /* all that have slices, by rising id */
    size_t slice_count, site_count, thread_count;
    size_t slice_capacity, site_capacity, thread_capacity;
};

/* A slice of no amount is left out. `stack` may be NULL. */
void batch_add(struct batch *batch, struct slice slice, const struct unwound_stack *stack);
void batch_add_thread(struct batch *batch, const struct sampled_thread *thread);
void batch_free(struct batch *batch);

#endif
