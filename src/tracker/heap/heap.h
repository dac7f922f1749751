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

/* For a new segment of a process with hooks. */
struct wire_block_map heap_describe_map(void);

/* Each counts a block for the calling thread. */
void heap_count_allocation(struct block block);
void heap_count_free(struct block block);

/* For bytes that are no block of their own. */
void heap_count_bytes(uint32_t account, int64_t bytes);

/* Records a block in a table. A stale record at that address is counted as freed. False, with a loss counted, if there
 * is no room. */
bool heap_keep(struct block_table *table, uint64_t address, struct block block);

/* After the allocator has returned the block. `caller` and `sp` are those of a struct call_frame. Whether the thread's
 * caches still held is asked last, for the sake of shadow_trim.h. */
ALWAYS_INLINE bool heap_try_to_add(const void *address, size_t size, uintptr_t caller, uintptr_t sp)
{
    struct thread *thread = self.thread;
    if (UNLIKELY(!thread) || UNLIKELY(size >= SHADOW_LARGE))
        return false;
    const struct cached_account *cached =
        account_cache_try(thread, account_cache_key(thread, self.context), caller, sp);
    if (UNLIKELY(!cached))
        return false;

    struct wire_thread *wire = thread->counters.wire;
    const uint32_t account = cached->account;
    const uint64_t allocated = sampling_allocated(&thread->sampling[0]) + size;
    uint16_t bucket, *cell;
    size_t slot;
    if (UNLIKELY(!sampling_can_reach(&thread->sampling[0], allocated)) ||
        UNLIKELY(!buckets_try(cached->hints, account, size, &bucket)) ||
        UNLIKELY(!thread_counters_reserve(&thread->counters, GAIN, account, size, &slot)) ||
        UNLIKELY(!leaf_cache_find(&thread->leaves, &heap_blocks.shadow, (uintptr_t)address, &cell)) ||
        UNLIKELY(!shadow_try_to_fill(cell, bucket)))
        return false;
    atomic_signal_fence(memory_order_seq_cst);
    if (UNLIKELY(!account_cache_is_current(thread))) {
        *cell = BUCKET_NONE;
        return false;
    }
    sampling_reach(&thread->sampling[0], allocated);
    thread_counters_add(wire, slot, change_of_allocation(size));
    return true;
}

void heap_add_slowly(const void *address, size_t size, const struct call_frame *caller);

/* Takes a block's record out of shadow memory and counts it as freed. Call it before the allocator frees or resizes the
 * block, or another thread could be given the address while the record stands. ACCOUNT_SAMPLED never has a delta. */
ALWAYS_INLINE bool heap_try_to_remove(const void *address, struct bucket *removed)
{
    struct thread *thread = self.thread;
    uint16_t *cell;
    size_t slot;
    if (UNLIKELY(!thread) ||
        UNLIKELY(!leaf_cache_find(&thread->leaves, &heap_blocks.shadow, (uintptr_t)address, &cell)))
        return false;
    const struct bucket bucket = *removed = bucket_table[*cell];
    if (UNLIKELY(bucket.account == ACCOUNT_NONE) ||
        UNLIKELY(!thread_counters_reserve(&thread->counters, LOSS, bucket.account, bucket.size, &slot)))
        return false;
    thread_counters_add(thread->counters.wire, slot, change_of_free(bucket.size));
    *cell = BUCKET_NONE;
    return true;
}

void heap_remove_slowly(const void *address);

/* The same, but a missing record is no loss. Returns whether there was one. */
bool heap_remove_if_known(const void *address);

/* For a block that was removed, and that the allocator has then failed to resize. */
void heap_restore(const void *address, struct bucket removed);

/* A resize in two steps, so that a large block stays counted meanwhile: a program is likely to be killed just then. The
 * first takes the record; its account is 0 if there was none. */
struct block heap_begin_resize(const void *address);

/* `resized` is the allocator's answer. NULL means that the old block still stands, unless the call `frees` it. */
void heap_end_resize(const void *address, struct block old, const void *resized, size_t size, bool frees,
                     const struct call_frame *caller);

#endif
