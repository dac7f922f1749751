/* Lets a thread free and allocate large blocks without touching the gauges, though no delta could hold them.
 *
 * Under a lease, the bytes that a thread frees stay in the gauges as its credit, and its next allocations in that
 * account come out of the credit. The gauges are then too high, but no higher than they have been, so no peak is
 * missed. A thread that is about to raise a peak first revokes every lease, which takes all credit out of the gauges.
 * That is slow, so a thread gets a lease only once it has lost as much time for want of one. */
#ifndef TRACKER_HEAP_LEASES_H
#define TRACKER_HEAP_LEASES_H

#include "tracker/os/os.h"
#include "wire/layout.h"

/* One thread's. Zeroed, it has none. An account has one slot, by its id. */
struct leases {
    struct wire_lease *wire;
    atomic_bool revoked;
    bool is_listed;
    struct leases *next;
    struct lease_slot {
        uint32_t account, most_credit;
        uint32_t candidate, misses, misses_of_others;
        int64_t bytes_before_misses;
    } slots[WIRE_LEASES];
};

static inline bool leases_cover(const struct leases *leases, uint32_t account)
{
    return leases->slots[account % WIRE_LEASES].account == account;
}

/* Takes bytes from a covered account's credit, or adds to it if they are negative. Then look at leases_are_revoked. */
ALWAYS_INLINE bool leases_try(struct leases *leases, uint32_t account, int64_t bytes)
{
    _Atomic uint32_t *shown = &leases->wire[account % WIRE_LEASES].bytes;
    const uint64_t credit = atomic_load_explicit(shown, memory_order_relaxed) - (uint64_t)bytes;
    if (credit > leases->slots[account % WIRE_LEASES].most_credit)
        return false;
    atomic_store_explicit(shown, (uint32_t)credit, memory_order_relaxed);
    return true;
}

/* If so, call leases_end. */
static inline bool leases_are_revoked(const struct leases *leases)
{
    atomic_signal_fence(memory_order_seq_cst); /* see os_fence_all_threads */
    return atomic_load_explicit(&leases->revoked, memory_order_relaxed);
}

/* Where the credit is too little for that. Returns the bytes taken. */
int64_t leases_take_up_to(struct leases *leases, uint32_t account, int64_t bytes);

/* For a large block that has had to take the slow path. Returns whether its account now deserves a lease. */
bool leases_note_miss(struct leases *leases, uint32_t account, int64_t block_size);

void leases_grant(struct leases *leases, struct wire_lease wire[WIRE_LEASES], uint32_t account, int64_t block_size);

/* This and the next may change the gauges. */
void leases_end(struct leases *leases);

/* A gauge's total at an instant when no thread has credit. */
int64_t leases_read_without_credit(const _Atomic int64_t *total);

void leases_after_fork(void);

#endif
