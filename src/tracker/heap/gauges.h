/* The totals that all threads share: of each account, tag, summary group, name in a set, function and module, and of
 * the heap. Peaks are taken here. Any thread that is busy, with a published segment; a thread that has deltas posts
 * while its epoch is odd.
 */
#ifndef TRACKER_HEAP_GAUGES_H
#define TRACKER_HEAP_GAUGES_H

#include "tracker/os/os.h"
#include "tracker/os/threads.h"
#include "wire/layout.h"

/* For any shared counter. Returns the sum. */
static inline int64_t gauges_add(_Atomic int64_t *counter, int64_t term)
{
    if (term != 0 && !os_is_single_threaded())
        return atomic_fetch_add(counter, term) + term;
    const int64_t sum = atomic_load_explicit(counter, memory_order_relaxed) + term;
    if (term != 0)
        atomic_store_explicit(counter, sum, memory_order_relaxed);
    return sum;
}

/* Changes on their way to the gauges. An atomic addition takes as long as counting a few blocks, so consecutive
 * accounts with the same tag are added to it as one, and likewise for the name in each set, the function and the
 * module. Zeroed, it is empty. */
struct batch {
    int64_t heap;
    struct run {
        const struct wire_key *key;
        int64_t bytes, blocks;
    } tag, names[WIRE_SET_COUNT];
    struct code_run {
        uint32_t gauge;
        int64_t bytes;
    } function, module;
};

/* Post losses before gains, or bytes that moved between two children would count twice in their parent's peak. */
void gauges_post(struct batch *batch, uint32_t account, struct wire_change change);
void gauges_end_batch(struct batch *batch);

/* Whoever changes an account flags its block, so that a sample of the accounts need not look at them all. */
enum { GAUGES_ACCOUNTS_PER_FLAG = 32 };
INTERNAL atomic_bool gauges_changed[(1 << WIRE_ACCOUNT_BITS) / GAUGES_ACCOUNTS_PER_FLAG];

static inline void gauges_flag_change(uint32_t account)
{
    if (!gauges_changed[account / GAUGES_ACCOUNTS_PER_FLAG])
        atomic_store_explicit(&gauges_changed[account / GAUGES_ACCOUNTS_PER_FLAG], true, memory_order_release);
}

/* Changes the account and no gauge, as for an estimate. */
void gauges_add_to_account(uint32_t account, struct wire_change change);

#endif
