/* Counts bytes and blocks. A thread adds its changes to its own deltas in the segment, one word for each account, with
 * no lock and no atomic read-modify-write. Readers add the deltas to the shared totals, the gauges, so the sums are
 * exact at every instant. Now and then a thread flushes its deltas into the gauges, and peaks are taken then.
 *
 * Invariant: a thread's positive deltas add up to at most WIRE_PENDING_LIMIT bytes, and so do its negative ones. That
 * bounds the error of every peak. A struct thread_counters belongs to one thread; any thread may change the gauges. */
#ifndef TRACKER_HEAP_COUNTERS_H
#define TRACKER_HEAP_COUNTERS_H

#include "tracker/os/os.h"
#include "wire/layout.h"

enum change { ALLOCATED, FREED };

/* Every block uses up this much more room than its size, which keeps a delta's count of blocks in its field. */
enum { THREAD_COUNTERS_BLOCK_COST = 16 };

/* Zeroed, it has no room, so every change takes the slow path until it is given a place in the segment. */
struct thread_counters {
    struct wire_thread *wire;
    int64_t room[2]; /* by enum change: bytes until it is full */
    uint32_t used_count, times_full;
    uint8_t used[WIRE_DELTAS];
};

static inline uint64_t thread_counters_delta_after(uint64_t delta, enum change change, uint64_t size)
{
    const uint64_t step = (size << WIRE_DELTA_BYTES_SHIFT) + (UINT64_C(1) << WIRE_ACCOUNT_BITS);
    return change == ALLOCATED ? delta + step : delta - step;
}

static inline bool thread_counters_has_room(const struct thread_counters *counters, enum change change, uint64_t size)
{
    return (int64_t)size + THREAD_COUNTERS_BLOCK_COST <= counters->room[change];
}

/* A delta as it is about to be written. */
struct thread_counters_entry {
    _Atomic uint64_t *delta;
    uint64_t value;
};

/* The fast path: there is room, and the account's delta is in its home slot. Room that is taken for an entry which is
 * never written only brings the next flush forward. */
ALWAYS_INLINE bool thread_counters_prepare(struct thread_counters *counters, enum change change, uint32_t account,
                                           uint64_t size, struct thread_counters_entry *entry)
{
    if (UNLIKELY((counters->room[change] -= (int64_t)size + THREAD_COUNTERS_BLOCK_COST) < 0))
        return false;
    entry->delta = &counters->wire->deltas[account % WIRE_DELTAS];
    const uint64_t before = atomic_load_explicit(entry->delta, memory_order_relaxed);
    entry->value = thread_counters_delta_after(before, change, size);
    return LIKELY(wire_delta_account(before ^ account) == 0);
}

ALWAYS_INLINE void thread_counters_write(struct thread_counters_entry entry)
{
    atomic_store_explicit(entry.delta, entry.value, memory_order_relaxed);
}

ALWAYS_INLINE bool thread_counters_try(struct thread_counters *counters, enum change change, uint32_t account,
                                       uint64_t size)
{
    struct thread_counters_entry entry;
    if (UNLIKELY(!thread_counters_prepare(counters, change, account, size, &entry)))
        return false;
    thread_counters_write(entry);
    return true;
}

/* The same for an account whose delta is in any slot. Slots are probed linearly from the home slot. */
static inline bool thread_counters_try_any_delta(struct thread_counters *counters, enum change change, uint32_t account,
                                                 uint64_t size)
{
    for (uint32_t step = 0; step < WIRE_DELTAS && thread_counters_has_room(counters, change, size); step++) {
        _Atomic uint64_t *delta = &counters->wire->deltas[(account + step) % WIRE_DELTAS];
        const uint64_t before = atomic_load_explicit(delta, memory_order_relaxed);
        if (before == 0)
            break;
        if (wire_delta_account(before) == account) {
            counters->room[change] -= (int64_t)size + THREAD_COUNTERS_BLOCK_COST;
            thread_counters_write(
                (struct thread_counters_entry){delta, thread_counters_delta_after(before, change, size)});
            return true;
        }
    }
    return false;
}

/* Always succeeds. If `counters` is NULL or has no place in the segment, the change goes straight to the gauges. */
void thread_counters_record(struct thread_counters *counters, enum change change, uint32_t account, uint64_t size);

/* Flushes the deltas, and frees their slots. */
void thread_counters_close(struct thread_counters *counters);

/* Changes on their way to the gauges, where each costs several atomic additions of 6 ns. So consecutive accounts with
 * the same tag are added to it as one, and likewise for the name in each set. Zeroed, it is empty. */
struct batch {
    struct run {
        const struct wire_key *key;
        int64_t bytes, blocks;
    } tag, names[WIRE_SET_COUNT];
};

void thread_counters_post(struct batch *batch, uint32_t account, int64_t bytes, int64_t blocks);
void thread_counters_end_batch(struct batch *batch);

#endif
