/* Counts bytes and calls. A thread adds its changes to its own deltas in the segment, one word for each account, with
 * no lock and no atomic read-modify-write. Readers add the deltas to the shared totals, the gauges, so the sums are
 * exact at every instant. Now and then a thread flushes its deltas into the gauges, and peaks are taken then.
 *
 * Invariant: a thread's positive deltas add up to at most WIRE_PENDING_LIMIT bytes, and so do its negative ones. That
 * bounds the error of every peak. A struct thread_counters belongs to one thread. */
#ifndef TRACKER_HEAP_COUNTERS_H
#define TRACKER_HEAP_COUNTERS_H

#include "tracker/heap/leases.h"

enum direction { GAIN, LOSS };

enum {
    /* Each call uses up this much room beside its bytes, which keeps a delta's counts of calls in their fields. */
    THREAD_COUNTERS_CALL_COST = 1,
    /* And this much under a lease, so that the thread still comes to its periodic work. */
    THREAD_COUNTERS_LEASE_COST = 512,
    /* When the room is used up, deltas that hold more than this are flushed, so that the peak of a small tag is seldom
     * missed. */
    THREAD_COUNTERS_MOST_LEFT = WIRE_PENDING_LIMIT / 8,
};

/* Zeroed, it has no room, so every change takes the slow path until it is given a place in the segment. */
struct thread_counters {
    struct wire_thread *wire;
    int64_t room[2]; /* by direction: bytes until it is full */
    uint32_t used_count, times_full;
    uint8_t used[WIRE_DELTAS];
    struct leases leases;
};

static inline struct wire_change change_of_allocation(uint64_t size)
{
    return (struct wire_change){.bytes = (int64_t)size, .allocations = 1};
}

static inline struct wire_change change_of_free(uint64_t size)
{
    return (struct wire_change){.bytes = -(int64_t)size, .frees = 1};
}

/* Within one account. From no size at all, it is an allocation. */
static inline struct wire_change change_of_resize(uint64_t old_size, uint64_t size)
{
    return (struct wire_change){.bytes = (int64_t)(size - old_size), .allocations = 1, .frees = old_size != 0};
}

/* The fast path: there is room, and the account has a slot. Room that is taken for a change which is never added only
 * brings the next flush forward. */
ALWAYS_INLINE bool thread_counters_reserve(struct thread_counters *counters, enum direction direction, uint32_t account,
                                           uint64_t size, size_t *slot)
{
    if (UNLIKELY((counters->room[direction] -= (int64_t)size + THREAD_COUNTERS_CALL_COST) < 0))
        return false;
    const struct wire_thread *wire = counters->wire;
    for (*slot = account % WIRE_DELTAS; UNLIKELY(PEEK(wire->accounts[*slot]) != account); ++*slot)
        if (PEEK(wire->accounts[*slot]) == 0 || *slot == WIRE_DELTAS - 1)
            return false;
    return true;
}

ALWAYS_INLINE void thread_counters_add(struct wire_thread *wire, size_t slot, struct wire_change change)
{
#if UINTPTR_MAX > UINT32_MAX && !defined(TRACKER_STRICT_ATOMICS)
    ((uint64_t *)wire->deltas)[slot] += wire_delta_pack(change); /* one instruction, which an atomic store is not */
#else
    atomic_store_explicit(&wire->deltas[slot], PEEK(wire->deltas[slot]) + wire_delta_pack(change),
                          memory_order_relaxed);
#endif
}

/* The account's slot, or WIRE_DELTAS if it has none and too many are in use. */
uint32_t thread_counters_probe(struct thread_counters *counters, uint32_t account);

void thread_counters_end_leases(struct thread_counters *counters);

/* Counts any change that needs no flush. */
ALWAYS_INLINE bool thread_counters_try(struct thread_counters *counters, uint32_t account, struct wire_change change)
{
    int64_t *room = &counters->room[change.bytes < 0 ? LOSS : GAIN];
    if (UNLIKELY(*room < THREAD_COUNTERS_LEASE_COST))
        return false;
    uint32_t slot = account % WIRE_DELTAS;
    if (UNLIKELY(PEEK(counters->wire->accounts[slot]) != account) &&
        (slot = thread_counters_probe(counters, account)) == WIRE_DELTAS)
        return false;

    if (leases_cover(&counters->leases, account)) {
        if (LIKELY(leases_try(&counters->leases, account, change.bytes))) {
            *room -= THREAD_COUNTERS_LEASE_COST;
            change.bytes = 0;
            thread_counters_add(counters->wire, slot, change);
            if (UNLIKELY(leases_are_revoked(&counters->leases)))
                thread_counters_end_leases(counters);
            return true;
        }
        if (change.bytes > THREAD_COUNTERS_MOST_LEFT)
            return false; /* on top of the credit, a flush of these bytes would look like a new peak */
    }
    const int64_t cost = (change.bytes < 0 ? -change.bytes : change.bytes) + THREAD_COUNTERS_CALL_COST;
    if (UNLIKELY(cost > *room))
        return false;
    *room -= cost;
    thread_counters_add(counters->wire, slot, change);
    return true;
}

/* Always succeeds. If `counters` is NULL or has no place in the segment, the change goes straight to the gauges. */
void thread_counters_record(struct thread_counters *counters, uint32_t account, struct wire_change change);

/* After that, for a large block that may well be freed and allocated again. */
void thread_counters_consider_lease(struct thread_counters *counters, uint32_t account, uint64_t size);

/* Moves everything to the gauges. The next change takes the slow path. */
void thread_counters_close(struct thread_counters *counters);

#endif
