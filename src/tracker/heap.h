/* The blocks that the allocation hooks see. Call these between tracker_enter and tracker_leave.
 *
 * The inline functions are the whole cost of nearly every malloc and free: a look in the thread's cache, one cell of
 * the map, and one line of the ledger. Whatever they cannot do, their slow twin does from the start. */
#ifndef TRACKER_HEAP_H
#define TRACKER_HEAP_H

#include "tracker/accounts.h"
#include "tracker/charge.h"
#include "tracker/store.h"

INTERNAL struct store heap_store;

static inline bool heap_is_glibcs(void)
{
    return heap_store.map.spaced;
}

/* Counts one change for the calling thread. */
void heap_count(enum change change, struct block block);

/* Records a block in a store, in place of any stale record, which it counts as freed. False, with a loss counted, if
 * there is no room. */
bool heap_keep(struct store *store, uint64_t address, struct block block, uint16_t colour);

void heap_add_slowly(const void *address, size_t size, const struct frame *caller);
struct block heap_lift_slowly(const void *address);
void heap_drop_slowly(struct block lifted);

/* After the allocator has returned the block. `caller` and `sp` are those of a struct frame. */
ALWAYS_INLINE bool heap_try_to_add(const void *address, size_t size, uintptr_t caller, uintptr_t sp)
{
    struct thread *thread = self.thread;
    if (UNLIKELY(!thread) || UNLIKELY(size >= MAP_LARGE) || UNLIKELY(!charge_is_current(thread)))
        return false;
    const struct cached_charge *cached = charge_try(thread, size, caller, sp);
    const uint64_t allocated = sampling_allocated(&thread->sampling) + size;
    struct ledger_entry entry;
    if (UNLIKELY(!cached) || UNLIKELY(!sampling_can_reach(&thread->sampling, allocated)) ||
        UNLIKELY(!ledger_prepare(&thread->ledger, ALLOCATED, cached->account, size, &entry)) ||
        UNLIKELY(!map_try_to_put(&heap_store.map, (uintptr_t)address, cached->colour)))
        return false;
    sampling_reach(&thread->sampling, allocated);
    ledger_write(entry);
    return true;
}

ALWAYS_INLINE void heap_add(const void *address, size_t size, const struct frame *caller)
{
    if (UNLIKELY(!heap_try_to_add(address, size, caller->address, caller->sp)))
        heap_add_slowly(address, size, caller);
}

/* Takes a block's record out of the map, still counted. That comes before the allocator frees or resizes the block, or
 * another thread could be given the address while its record stands. The account is 0 if there was no record. */
ALWAYS_INLINE struct block heap_lift(const void *address)
{
    uint16_t *cell = map_colour_cell(&heap_store.map, (uintptr_t)address);
    const uint32_t record = LIKELY(cell) ? palette[*cell] : 0;
    if (UNLIKELY(record_account(record) <= ACCOUNT_SAMPLED))
        return heap_lift_slowly(address);
    *cell = COLOUR_NONE;
    return (struct block){.account = record_account(record), .size = record_size(record)};
}

/* Counts a lifted block as freed. */
ALWAYS_INLINE void heap_drop(struct block lifted)
{
    struct thread *thread = self.thread;
    if (UNLIKELY(lifted.account == ACCOUNT_NONE || lifted.sample != 0 || !thread ||
                 !ledger_try(&thread->ledger, FREED, lifted.account, lifted.size)))
        heap_drop_slowly(lifted);
}

/* Both at once, if that takes no call, so that the hook needs no frame. */
ALWAYS_INLINE bool heap_try_to_remove(const void *address)
{
    struct thread *thread = self.thread;
    uint16_t *cell = map_colour_cell(&heap_store.map, (uintptr_t)address);
    if (UNLIKELY(!thread) || UNLIKELY(!cell))
        return false;
    const uint32_t record = palette[*cell];
    if (UNLIKELY(record_account(record) <= ACCOUNT_SAMPLED) ||
        UNLIKELY(!ledger_try(&thread->ledger, FREED, record_account(record), record_size(record))))
        return false;
    *cell = COLOUR_NONE;
    return true;
}

/* For a lifted block that the allocator has failed to resize. */
void heap_put_back(const void *address, struct block lifted);

#endif
