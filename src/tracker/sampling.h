/* Which blocks have their stacks sampled, and what each of those stands for.
 *
 * The bytes that a thread allocates are cut into windows, and one random point in each picks the block around it. Such
 * a block stands for the whole window, so estimates are unbiased whatever the pattern of sizes. A block as large as a
 * window is always picked, and stands for itself. The window is as small as memory and time allow: see sampling.c. */
#ifndef TRACKER_SAMPLING_H
#define TRACKER_SAMPLING_H

#include <stdbool.h>
#include <stdint.h>

/* One thread's. Zeroed, it has not begun, and its first block takes the slow path. */
struct sampling {
    uint64_t until_point; /* bytes that can be allocated before the next point */
    uint64_t after_point; /* from there to the end of its window */
    uint32_t window_bits;
    uint64_t random;
    int64_t last_time, debt;
};

/* The fast path, for a block that is smaller than any window: passes over it, unless it holds the point. */
static inline bool sampling_try_to_pass(struct sampling *sampling, uint64_t size)
{
    if (size > sampling->until_point)
        return false;
    sampling->until_point -= size;
    return true;
}

/* The logarithm of the bytes that a picked block stands for, unless it is larger itself; 0 if it is not picked. */
uint32_t sampling_pick(struct sampling *sampling, uint64_t size);

/* Call it now and then. A window that a burst has widened may otherwise last for hours once the thread has calmed down.
 */
void sampling_review(struct sampling *sampling);

/* A block's `sample`: its estimate account and that logarithm. */
uint32_t sample_make(uint32_t account, uint32_t window_bits);

/* Adds what a sampled block stands for to its estimate, or takes it away. Any thread. */
void sample_count(uint32_t sample, uint64_t size, bool live);

#endif
