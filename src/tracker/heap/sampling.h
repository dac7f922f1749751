/* Chooses the blocks whose stacks are sampled, and says how many bytes each stands for.
 *
 * The bytes that a thread allocates are cut into windows, and one random point in each picks the block around it. Such
 * a block stands for the whole window, so estimates are unbiased whatever the pattern of sizes. A block as large as a
 * window is always picked, and stands for itself. The window is as small as memory and time allow: see sampling.c.
 *
 * Each class of sizes has windows of its own. Otherwise a buffer that is allocated over and over would widen them until
 * no small block was sampled. */
#ifndef TRACKER_HEAP_SAMPLING_H
#define TRACKER_HEAP_SAMPLING_H

#include "wire/shadow.h"
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

enum { SAMPLING_CLASSES = 4 };

/* From 1 KiB on, a class spans five powers of two. */
static inline uint32_t sampling_class(uint64_t size)
{
    return (uint32_t)((size >> 10 != 0) + (size >> 15 != 0) + (size >> 20 != 0));
}

/* One thread's, for one class. Zeroed, it has not begun, and its first block takes the slow path. */
struct sampling {
    _Atomic uint64_t allocated; /* bytes so far, exactly; other threads read it for the frame stats */
    uint64_t point;
    uint64_t after_point; /* from there to the end of its window */
    uint32_t window_bits, next_number;
    uint64_t random;
    int64_t last_time, debt;
};

static inline uint64_t sampling_allocated(const struct sampling *sampling)
{
    return atomic_load_explicit(&sampling->allocated, memory_order_relaxed);
}

/* The fast path, for a block that is smaller than any window and brings the thread's bytes to `allocated`: it is passed
 * over, unless it holds the point. */
static inline bool sampling_can_reach(const struct sampling *sampling, uint64_t allocated)
{
    return allocated <= sampling->point;
}

static inline void sampling_reach(struct sampling *sampling, uint64_t allocated)
{
    atomic_store_explicit(&sampling->allocated, allocated, memory_order_relaxed);
}

/* The same question for a block of any size. */
static inline bool sampling_can_pass(const struct sampling *sampling, uint64_t size)
{
    return size >> sampling->window_bits == 0 && sampling_can_reach(sampling, sampling_allocated(sampling) + size);
}

/* For a block that takes no part in the windows. */
static inline void sampling_skip(struct sampling *sampling, uint64_t size)
{
    sampling->point += size;
    sampling_reach(sampling, sampling_allocated(sampling) + size);
}

/* The logarithm of the bytes that a picked block stands for, unless it is larger itself; 0 if it is not picked. */
uint32_t sampling_pick(struct sampling *sampling, uint64_t size);

/* For a new thread, which counts on from the bytes of the one before. */
void sampling_restart(struct sampling *sampling);

/* Call it now and then. A window that a burst has widened may otherwise last for hours once the thread has calmed down.
 */
void sampling_review(struct sampling *sampling);

/* A block's `sample`: its estimate account and that logarithm. */
uint32_t sample_make(uint32_t account, uint32_t window_bits);

/* One that stands for no bytes, in no account. */
enum { SAMPLE_OF_NOTHING = 1 };

/* Adds what a sampled block stands for to its estimate, or takes it away. `sample` may be 0. Any thread. */
void sample_count(uint32_t sample, uint64_t size, bool live);

#endif
