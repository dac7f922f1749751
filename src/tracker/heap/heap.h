/* Counts the blocks that the allocation hooks see. Call these between tracker_enter and tracker_leave.
 *
 * The inline functions are the whole cost of nearly every malloc and free: a lookup in the thread's cache of accounts,
 * one cell of shadow memory, and one delta of the thread's counters. When one returns false, call its twin that ends in
 * _slowly, which starts again. */
#ifndef TRACKER_HEAP_HEAP_H
#define TRACKER_HEAP_HEAP_H

#include "tracker/heap/account_cache.h"
#include "tracker/heap/accounts.h"
#include "tracker/heap/block_table.h"

INTERNAL struct block_table heap_blocks;

static inline bool heap_is_glibcs(void)
{
    return heap_blocks.shadow.spaced;
}

/* Counts one change for the calling thread. */
void heap_count(enum change change, struct block block);

/* Records a block in a table. A stale record at that address is counted as freed. False, with a loss counted, if there
 * is no room. */
bool heap_keep(struct block_table *table, uint64_t address, struct block block);

/* After the allocator has returned the block. `caller` and `sp` are those of a struct call_frame. */
ALWAYS_INLINE bool heap_try_to_add(const void *address, size_t size, uintptr_t caller, uintptr_t sp)
{
    struct thread *thread = self.thread;
    if (UNLIKELY(!thread) || UNLIKELY(size >= SHADOW_LARGE) || UNLIKELY(!account_cache_is_current(thread)))
        return false;
    const struct cached_account *cached =
        account_cache_try(thread, account_cache_key(thread, self.context, size), caller, sp);
    if (UNLIKELY(!cached))
        return false;
    const uint32_t account = cached->account;
    const uint64_t allocated = sampling_allocated(&thread->sampling) + size;
    uint16_t bucket;
    struct thread_counters_entry entry;
    if (UNLIKELY(!sampling_can_reach(&thread->sampling, allocated)) ||
        UNLIKELY(!buckets_try(cached->hints, account, size, &bucket)) ||
        UNLIKELY(!thread_counters_prepare(&thread->counters, ALLOCATED, account, size, &entry)) ||
        UNLIKELY(!shadow_try_to_put(&heap_blocks.shadow, (uintptr_t)address, bucket)))
        return false;
    sampling_reach(&thread->sampling, allocated);
    thread_counters_write(entry);
    return true;
}

void heap_add_slowly(const void *address, size_t size, const struct call_frame *caller);

/* Takes a block's record out of shadow memory and counts it as freed. Call it before the allocator frees or resizes the
 * block, or another thread could be given the address while the record stands. */
ALWAYS_INLINE bool heap_try_to_remove(const void *address, uint32_t *record)
{
    struct thread *thread = self.thread;
    uint16_t *cell = shadow_bucket_cell(&heap_blocks.shadow, (uintptr_t)address);
    if (UNLIKELY(!thread) || UNLIKELY(!cell))
        return false;
    *record = bucket_table[*cell];
    if (UNLIKELY(record_account(*record) <= ACCOUNT_SAMPLED) ||
        UNLIKELY(!thread_counters_try(&thread->counters, FREED, record_account(*record), record_size(*record))))
        return false;
    *cell = BUCKET_NONE;
    return true;
}

void heap_remove_slowly(const void *address);

/* The same, but a missing record is no loss. Returns whether there was one. */
bool heap_remove_if_known(const void *address);

/* For a block that was removed, and that the allocator has then failed to resize. */
void heap_restore(const void *address, uint32_t record);

/* Removal in two steps, so that a large block stays counted while it is being resized: a program is likely to be killed
 * just then. The account is 0 if there was no record. */
struct block heap_detach(const void *address);
void heap_drop(struct block detached);

/* For a detached block that the allocator has failed to resize. */
void heap_reattach(const void *address, struct block detached);

#endif
