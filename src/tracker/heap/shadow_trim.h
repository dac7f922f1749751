/* Gives back the pages of the heap's shadow memory that hold no record. Any thread that is busy.
 *
 * Cells are filled with no lock, so a trim could find a page empty and then discard a record that has come since.
 * Therefore whoever has filled a cell looks afterwards whether a trim has begun, and if so fills it again once that has
 * ended. The fast path learns it from the thread's settings, which a trim makes every thread forget. */
#ifndef TRACKER_HEAP_SHADOW_TRIM_H
#define TRACKER_HEAP_SHADOW_TRIM_H

#include "tracker/heap/shadow.h"
#include "tracker/os/lock.h"

INTERNAL struct shadow_trims {
    struct lock lock;
    _Atomic uint32_t begun;
} shadow_trims;

/* Waits until no trim is under way. The result is for shadow_trim_has_begun_since. */
static inline uint32_t shadow_trim_await(void)
{
    const uint32_t begun = shadow_trims.begun;
    if (UNLIKELY(shadow_trims.lock.owner != 0)) {
        lock_take(&shadow_trims.lock);
        lock_drop(&shadow_trims.lock);
    }
    return begun;
}

static inline bool shadow_trim_has_begun_since(uint32_t begun)
{
    atomic_signal_fence(memory_order_seq_cst); /* see os_fence_all_threads */
    return atomic_load_explicit(&shadow_trims.begun, memory_order_relaxed) != begun;
}

/* Call it now and then, with the heap's size. Once that has halved, each call trims a few leaves. */
void shadow_trim_if_due(struct shadow *shadow, int64_t heap);

/* For when the program has asked its allocator to give memory back. */
void shadow_trim_now(struct shadow *shadow, int64_t heap);

void shadow_trim_after_fork(void);

#endif
