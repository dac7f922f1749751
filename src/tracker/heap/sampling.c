#include "tracker/heap/sampling.h"

#include "base/clock.h"
#include "tracker/heap/gauges.h"
#include "tracker/segment/segment.h"

enum {
    MIN_WINDOW_BITS = 12,
    MAX_WINDOW_BITS = 36,
    HEAP_SHARE_BITS = 11, /* memory: a window is about 1/2048 of the heap or more, so a few thousand samples are live */
    LEAST_SHARE = 32,     /* of the time, which a thread has however busy the others are */
};

/* Time: each sample is charged this much, and the window doubles whenever the thread falls too far behind. With its
 * cache misses a sample costs about two microseconds, so that keeps sampling near a fifth of a percent of the thread.
 */
#define SAMPLE_CHARGE MILLISECOND
#define MAX_DEBT (128 * SAMPLE_CHARGE)
#define LONG_REST (4 * SAMPLE_CHARGE)

static uint64_t next_random(struct sampling *sampling)
{
    sampling->random = sampling->random * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return sampling->random;
}

static void open_window(struct sampling *sampling, uint64_t start)
{
    const uint64_t point = next_random(sampling) >> (64 - sampling->window_bits);
    sampling->point = start + point;
    sampling->after_point = (UINT64_C(1) << sampling->window_bits) - point;
}

static uint32_t log_of(int64_t number)
{
    return number > 0 ? (uint32_t)(63 - __builtin_clzll((uint64_t)number)) : 0;
}

static uint32_t lowest_window_bits(void)
{
    const uint32_t bits =
        log_of(atomic_load_explicit(&segment.header->heap.total, memory_order_relaxed) >> HEAP_SHARE_BITS);
    return bits < MIN_WINDOW_BITS ? MIN_WINDOW_BITS : bits < MAX_WINDOW_BITS ? bits : MAX_WINDOW_BITS;
}

/* The time since the thread's last sample, less what other threads have been charged meanwhile. Otherwise each of many
 * threads would spend the whole allowance. */
static int64_t take_rest(struct sampling *sampling)
{
    static _Atomic uint32_t samples;
    const uint32_t number = atomic_fetch_add_explicit(&samples, 1, memory_order_relaxed);
    const int64_t now = clock_now(), passed = now - sampling->last_time;
    const int64_t left = passed - (int64_t)(number - sampling->next_number) * SAMPLE_CHARGE;
    sampling->last_time = now;
    sampling->next_number = number + 1;
    return left > passed / LEAST_SHARE ? left : passed / LEAST_SHARE;
}

static void adapt(struct sampling *sampling)
{
    const int64_t rested = take_rest(sampling);
    uint32_t bits = sampling->window_bits;
    sampling->debt += SAMPLE_CHARGE - rested;
    if (sampling->debt > MAX_DEBT || sampling->debt < 0) {
        const uint32_t halvings = 1 + log_of(rested / LONG_REST);
        bits = sampling->debt > 0 ? bits + (bits < MAX_WINDOW_BITS) : bits > halvings ? bits - halvings : 0;
        sampling->debt = MAX_DEBT / 2;
    }
    const uint32_t lowest = lowest_window_bits();
    if (bits < lowest)
        bits = lowest;
    if (bits != sampling->window_bits) {
        sampling->window_bits = bits;
        open_window(sampling, sampling_allocated(sampling));
    }
}

void sampling_restart(struct sampling *sampling)
{
    sampling->point = sampling_allocated(sampling);
    sampling->window_bits = 0;
    sampling->last_time = sampling->debt = 0;
}

void sampling_review(struct sampling *sampling)
{
    if (sampling->point - sampling_allocated(sampling) > WIRE_PENDING_LIMIT &&
        clock_now() - sampling->last_time > MAX_DEBT)
        adapt(sampling);
}

uint32_t sampling_pick(struct sampling *sampling, uint64_t size)
{
    if (UNLIKELY(sampling->window_bits == 0)) {
        sampling->random = (uint64_t)clock_now() ^ (uintptr_t)sampling;
        adapt(sampling);
    }
    uint32_t bits = sampling->window_bits;
    if (size >> bits == 0) {
        /* A block that straddles two windows may hold both their points, and then stands for both. */
        const uint64_t allocated = sampling_allocated(sampling) + size;
        uint32_t points = 0;
        for (; !sampling_can_reach(sampling, allocated); points++)
            open_window(sampling, sampling->point + sampling->after_point);
        sampling_reach(sampling, allocated);
        if (points == 0)
            return 0;
        bits += points - 1;
    } else {
        sampling_skip(sampling, size);
    }
    adapt(sampling);
    return bits;
}

uint32_t sample_make(uint32_t account, uint32_t window_bits)
{
    return account << SAMPLE_WINDOW_BITS | window_bits;
}

void sample_count(uint32_t sample, uint64_t size, bool live)
{
    const uint32_t id = sample_account(sample);
    if (id == 0)
        return;
    const uint64_t window = UINT64_C(1) << sample % (1U << SAMPLE_WINDOW_BITS), bytes = size > window ? size : window;
    const int64_t sign = live ? 1 : -1, blocks = (int64_t)((bytes + size / 2) / size);
    const struct wire_change gain = {.bytes = (int64_t)bytes, .allocations = blocks};
    gauges_add_to_account(id, live ? gain : (struct wire_change){.bytes = -gain.bytes, .frees = blocks});
    struct wire_account *account = SEGMENT_ITEM(struct wire_account, WIRE_ACCOUNTS, id);
    if (size < window)
        gauges_add(&account->variance, sign * (int64_t)((window >> 10) * ((window - size + 512) >> 10)));
    if (live)
        gauges_add(&account->allocated, (int64_t)bytes);
}
