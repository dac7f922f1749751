/* The fast paths of heap.h for blocks of SHADOW_LARGE bytes or more, on the same terms. */
#ifndef TRACKER_HEAP_LARGE_BLOCKS_H
#define TRACKER_HEAP_LARGE_BLOCKS_H

#include "tracker/heap/allocator.h"
#include "tracker/heap/heap.h"

/* A large block's record, where it stands. */
struct large_record {
    uint64_t *cell;
    struct block block;
};

/* The address's cell of LEVEL_LARGE; NULL if it has none, or if a small block's record is in the way. */
ALWAYS_INLINE uint64_t *large_cell(const void *address)
{
    const struct shadow *shadow = &heap_blocks.shadow;
    const struct shadow_leaf *leaves = shadow_leaves(shadow, (uintptr_t)address);
    if (UNLIKELY(!leaves) || UNLIKELY(!shadow_covers((uintptr_t)address)))
        return NULL;
    const uint16_t *small = shadow_cell(shadow, leaves, LEVEL_BUCKETS, (uintptr_t)address);
    return small && *small != BUCKET_NONE ? NULL : shadow_cell(shadow, leaves, LEVEL_LARGE, (uintptr_t)address);
}

/* It takes neither a sampled block nor one whose size is too large for its cell. */
ALWAYS_INLINE bool large_try_to_find(const void *address, struct large_record *record)
{
    record->cell = large_cell(address);
    if (UNLIKELY(!record->cell) || UNLIKELY(!shadow_large_is_at(*record->cell, (uintptr_t)address)))
        return false;
    record->block = shadow_large_read(*record->cell);
    return LIKELY(record->block.account > ACCOUNT_SAMPLED) && LIKELY(record->block.size != 0);
}

ALWAYS_INLINE bool large_try_to_remove(const void *address)
{
    struct thread *thread = self.thread;
    struct large_record record;
    if (UNLIKELY(!thread) || !large_try_to_find(address, &record) || UNLIKELY(allocator_has_own_mapping(address)) ||
        UNLIKELY(!thread_counters_try(&thread->counters, record.block.account, change_of_free(record.block.size))))
        return false;
    *record.cell = 0;
    return true;
}

/* The account of a new block, which needs no stack; or ACCOUNT_NONE. */
ALWAYS_INLINE uint32_t large_try_to_charge(struct thread *thread, size_t size, uintptr_t caller, uintptr_t sp)
{
    const struct cached_account *cached =
        account_cache_try(thread, account_cache_key_of_block(thread, self.context, size), caller, sp);
    return LIKELY(cached) && LIKELY(!cached->wants_stack) && LIKELY(!allocator_loader_is_caller(caller))
               ? cached->account
               : ACCOUNT_NONE;
}

/* `cell` is large_cell's answer. `replaced` is the block of which this is a resize, with its record taken and its bytes
 * still counted; or zeroed. */
ALWAYS_INLINE bool large_try_to_add(const void *address, uint64_t *cell, size_t size, struct block replaced,
                                    uintptr_t caller, uintptr_t sp)
{
    struct thread *thread = self.thread;
    if (UNLIKELY(!thread) || size < SHADOW_LARGE || UNLIKELY(!shadow_large_holds(size)))
        return false;
    const uint32_t account = large_try_to_charge(thread, size, caller, sp);
    struct sampling *sampling = &thread->sampling[sampling_class(size)];
    if (UNLIKELY(account == ACCOUNT_NONE) ||
        UNLIKELY(replaced.account != ACCOUNT_NONE && replaced.account != account) ||
        UNLIKELY(!sampling_can_pass(sampling, size)) || UNLIKELY(!cell) || UNLIKELY(*cell != 0))
        return false;

    *cell = shadow_large_make((uintptr_t)address, (struct block){.account = account, .size = size});
    atomic_signal_fence(memory_order_seq_cst);
    if (UNLIKELY(!account_cache_is_current(thread)) ||
        UNLIKELY(!thread_counters_try(&thread->counters, account, change_of_resize(replaced.size, size)))) {
        *cell = 0;
        return false;
    }
    sampling_reach(sampling, sampling_allocated(sampling) + size);
    return true;
}

#endif
