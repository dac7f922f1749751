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

/* Counts one change for the calling thread. */
void heap_count(enum change change, struct block block);

/* Records a block in a store, in place of any stale record, which it counts as freed. False, with a loss counted, if
 * there is no room. */
bool heap_keep(struct store *store, uint64_t address, struct block block, uint16_t colour);

void heap_add_slowly(const void *address, size_t size, const struct frame *caller);
struct block heap_lift_slowly(const void *address);
void heap_drop_slowly(struct block lifted);

ALWAYS_INLINE bool heap_try_to_add(const void *address, size_t size, uintptr_t caller)
{
    struct thread *thread = self.thread;
    if (UNLIKELY(!thread || size >= MAP_LARGE || !charge_is_current(thread)))
        return false;
    const uint64_t key = charge_key(thread, self.context, size);
    const struct cached_charge *cached = charge_entry(thread, key, caller);
    uint16_t *cell = LIKELY(heap_store.map.spaced) || size >= MAP_SMALL
                         ? map_colour_cell(&heap_store.map, PLANE_SMALL, (uintptr_t)address)
                         : map_colour_cell(&heap_store.map, PLANE_TINY, (uintptr_t)address);
    if (UNLIKELY(cached->key != key || cached->caller != caller || cached->colour == COLOUR_WIDE || !cell ||
                 *cell != COLOUR_NONE || !sampling_try_to_pass(&thread->sampling, size)))
        return false;
    *cell = cached->colour;
    if (UNLIKELY(!ledger_try(&thread->ledger, ALLOCATED, cached->account, size)))
        heap_count(ALLOCATED, (struct block){.account = cached->account, .size = size});
    return true;
}

/* After the allocator has returned the block. It must be inlined into the hook itself, whose caller it charges. */
ALWAYS_INLINE void heap_add(const void *address, size_t size)
{
    if (UNLIKELY(!heap_try_to_add(address, size, CALLER_ADDRESS())))
        heap_add_slowly(address, size, CALLER_FRAME());
}

/* Takes a block's record out of the map, still counted. That comes before the allocator frees or resizes the block, or
 * another thread could be given the address while its record stands. The account is 0 if there was no record. */
ALWAYS_INLINE struct block heap_lift(const void *address)
{
    const struct map *map = &heap_store.map;
    uint16_t *cell = LIKELY(map->spaced) ? NULL : map_colour_cell(map, PLANE_TINY, (uintptr_t)address);
    if (!cell || *cell == COLOUR_NONE)
        cell = map_colour_cell(map, PLANE_SMALL, (uintptr_t)address);
    const uint32_t record = LIKELY(cell) ? palette[*cell] : 0;
    if (UNLIKELY(record_account(record) <= ACCOUNT_SAMPLED))
        return heap_lift_slowly(address);
    *cell = COLOUR_NONE;
    return (struct block){.account = record_account(record), .size = record_size(record)};
}

/* Counts a lifted block as freed. Doing so after the allocator's work lets that overlap a cache miss on the cell. */
ALWAYS_INLINE void heap_drop(struct block lifted)
{
    struct thread *thread = self.thread;
    if (UNLIKELY(lifted.account == ACCOUNT_NONE || lifted.sample != 0 || !thread ||
                 !ledger_try(&thread->ledger, FREED, lifted.account, lifted.size)))
        heap_drop_slowly(lifted);
}

/* Both at once, if that takes no call. It is for glibc alone, whose free never calls a hook: the thread then need not
 * stay busy, so the hook can end in a jump and needs no frame. */
ALWAYS_INLINE bool heap_try_to_remove(const void *address)
{
    struct thread *thread = self.thread;
    uint16_t *cell = map_colour_cell(&heap_store.map, PLANE_SMALL, (uintptr_t)address);
    if (UNLIKELY(!thread || !cell || !heap_store.map.spaced))
        return false;
    const uint32_t record = palette[*cell];
    if (UNLIKELY(record_account(record) <= ACCOUNT_SAMPLED ||
                 !ledger_try(&thread->ledger, FREED, record_account(record), record_size(record))))
        return false;
    *cell = COLOUR_NONE;
    return true;
}

/* For a lifted block that the allocator has failed to resize. */
void heap_put_back(const void *address, struct block lifted);

#endif
