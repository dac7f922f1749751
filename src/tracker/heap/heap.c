#include "tracker/heap/heap.h"

#include "base/clock.h"
#include "tracker/heap/allocator.h"
#include "tracker/heap/backlog.h"
#include "tracker/heap/earlier.h"
#include "tracker/heap/inherited.h"
#include "tracker/heap/listed_blocks.h"
#include "tracker/heap/shadow_trim.h"
#include "tracker/segment/losses.h"
#include "tracker/segment/ring_samples.h"

#define REVIEW_INTERVAL (20 * MILLISECOND)

SPARSE struct block_table heap_blocks;

struct wire_block_map heap_describe_map(void)
{
    return (struct wire_block_map){.branches = (uintptr_t)heap_blocks.shadow.branches,
                                   .buckets = (uintptr_t)bucket_table,
                                   .hash_tables = (uintptr_t)&heap_blocks.tables[0].table,
                                   .hash_table_stride = sizeof *heap_blocks.tables,
                                   .busy = (intptr_t)((uintptr_t)&self.busy - (uintptr_t)__builtin_thread_pointer()),
                                   .is_spaced = heap_is_glibcs()};
}

/* The tracker has no thread or timer, so this is done whenever a thread's counters run out of room. */
static void run_periodic_work(struct thread *thread)
{
    const int64_t coarse = clock_read(CLOCK_MONOTONIC_COARSE);
    if (thread && coarse >= thread->next_review) {
        thread->next_review = coarse + REVIEW_INTERVAL;
        for (size_t i = 0; i < SAMPLING_CLASSES; i++)
            sampling_review(&thread->sampling[i]);
    }
    ring_samples_tick(coarse);
    shadow_trim_if_due(&heap_blocks.shadow, segment.header->heap.total);
}

static void count_exactly(struct block block, struct wire_change change)
{
    struct thread *thread = change.allocations > 0 ? thread_get() : thread_for_free();
    if (thread)
        thread_attach(thread);
    const bool has_deltas = thread && accounts_key(block.account)->kind != WIRE_ACCOUNT_EXTERNAL;
    struct thread_counters *counters = has_deltas ? &thread->counters : NULL;
    if (counters && block.sample != 0 && thread_counters_try(counters, block.account, change))
        return;
    run_periodic_work(thread);
    thread_counters_record(counters, block.account, change);
    /* A large block is sampled unless such blocks come quickly. */
    if (counters && block.size >= SHADOW_LARGE && sample_account(block.sample) == 0)
        thread_counters_consider_lease(counters, block.account, block.size);
}

/* An estimate has the block for as long as a flush on either side could make a peak with it. */
static NEVER_INLINE void count_slowly(struct block block, struct wire_change change)
{
    if (segment.is_parents) {
        inherited_count(block.account, change);
        return;
    }
    inherited_forget();
    const bool allocates = change.allocations > 0;
    if (allocates)
        sample_count(block.sample, block.size, true);
    count_exactly(block, change);
    if (!allocates)
        sample_count(block.sample, block.size, false);
}

/* Returns whether that took the slow path. */
ALWAYS_INLINE bool count(struct thread *thread, struct block block, struct wire_change change)
{
    if (LIKELY(thread && block.sample == 0 && thread_counters_try(&thread->counters, block.account, change)))
        return false;
    count_slowly(block, change);
    return true;
}

/* What is reported by hand as external has no deltas. */
static struct thread *thread_for(struct block block)
{
    return accounts_key(block.account)->kind != WIRE_ACCOUNT_EXTERNAL ? self.thread : NULL;
}

void heap_count_allocation(struct block block)
{
    count(thread_for(block), block, change_of_allocation(block.size));
}

void heap_count_free(struct block block)
{
    count(thread_for(block), block, change_of_free(block.size));
}

void heap_count_bytes(uint32_t account, int64_t bytes)
{
    count(self.thread, (struct block){.account = account}, (struct wire_change){.bytes = bytes});
}

bool heap_keep(struct block_table *table, uint64_t address, struct block block)
{
    struct block stale;
    while (UNLIKELY(block_table_take_stale(table, address, block.size, &stale))) {
        losses_count(WIRE_LOSS_MISSED_FREES);
        heap_count_free(stale);
    }
    if (LIKELY(block_table_put(table, address, block)))
        return true;
    losses_count(WIRE_LOSS_BLOCKS);
    return false;
}

ALWAYS_INLINE struct block charge(struct thread *thread, size_t size, const struct call_frame *caller)
{
    allocator_note_caller(caller->address);
    return charge_heap(thread, self.context, size, caller);
}

ALWAYS_INLINE bool keep(struct thread *thread, uintptr_t address, struct block block)
{
    const uint32_t trims = shadow_trim_await();
    if (UNLIKELY(!thread || block.sample != 0 || block.size >= SHADOW_LARGE || !shadow_covers(address) ||
                 !shadow_try_to_put_small(&heap_blocks.shadow, &thread->leaves, address, block)))
        return heap_keep(&heap_blocks, address, block);
    return LIKELY(!shadow_trim_has_begun_since(trims)) || block_table_put(&heap_blocks, address, block);
}

ALWAYS_INLINE struct thread *thread_for_allocation(void)
{
    return LIKELY(self.thread) ? self.thread : thread_get();
}

ALWAYS_INLINE void note_place(const void *address, size_t size, bool was_slow)
{
    if (UNLIKELY(was_slow || allocator_has_own_mapping(address)))
        allocator_note_block(address, size);
}

void heap_add_slowly(const void *address, size_t size, const struct call_frame *caller)
{
    if (UNLIKELY(segment.is_parents) && backlog_add(address, size, caller->address))
        return;
    struct thread *thread = thread_for_allocation();
    struct block block = charge(thread, size, caller);
    if (!thread || !leases_cover(&thread->counters.leases, block.account))
        listed_blocks_choose(&block);
    const bool was_slow = !keep(thread, (uintptr_t)address, block) || count(thread, block, change_of_allocation(size));
    note_place(address, size, was_slow);
}

ALWAYS_INLINE bool take(struct thread *thread, const void *address, struct block *block)
{
    return block_table_take(&heap_blocks, thread ? &thread->leaves : NULL, (uintptr_t)address, block);
}

ALWAYS_INLINE bool remove_block(const void *address)
{
    struct thread *thread = self.thread;
    struct block block;
    if (UNLIKELY(!take(thread, address, &block)))
        return false;
    if (UNLIKELY(allocator_has_own_mapping(address)))
        allocator_forget_block(address, block.size);
    count(thread, block, change_of_free(block.size));
    return true;
}

void heap_remove_slowly(const void *address)
{
    if (UNLIKELY(segment.is_parents) && backlog_remove(address))
        return;
    if (UNLIKELY(!remove_block(address)) && !earlier_count_free(address))
        losses_count(WIRE_LOSS_UNKNOWN_FREES);
}

bool heap_remove_if_known(const void *address)
{
    return remove_block(address);
}

void heap_restore(const void *address, struct bucket removed)
{
    const struct block block = {.account = removed.account, .size = removed.size};
    if (heap_keep(&heap_blocks, (uintptr_t)address, block))
        heap_count_allocation(block);
}

struct block heap_begin_resize(const void *address)
{
    struct block block;
    if (UNLIKELY(segment.is_parents))
        backlog_count();
    if (!take(self.thread, address, &block))
        return (struct block){.account = earlier_count_free(address) ? ACCOUNT_PAUSED : ACCOUNT_NONE};
    if (allocator_has_own_mapping(address))
        allocator_forget_block(address, block.size);
    return block;
}

static void drop(struct block detached)
{
    if (detached.account != ACCOUNT_NONE)
        heap_count_free(detached);
    else
        losses_count(WIRE_LOSS_UNKNOWN_FREES);
}

static void reattach(const void *address, struct block detached)
{
    if (detached.account == ACCOUNT_NONE)
        return;
    if (!heap_keep(&heap_blocks, (uintptr_t)address, detached))
        heap_count_free(detached);
    allocator_note_block(address, detached.size);
}

void heap_end_resize(const void *address, struct block old, const void *resized, size_t size, bool frees,
                     const struct call_frame *caller)
{
    if (UNLIKELY(!resized)) {
        frees ? drop(old) : reattach(address, old);
        return;
    }
    struct thread *thread = thread_for_allocation();
    struct block block = charge(thread, size, caller);
    if (size / 8 * 7 >= old.size)
        listed_blocks_choose(&block);
    const bool kept = keep(thread, (uintptr_t)resized, block);
    struct wire_change change = change_of_allocation(size);
    if (kept && block.account == old.account && old.sample == 0 && old.size != 0)
        change = change_of_resize(old.size, size);
    else
        drop(old);
    const bool was_slow = !kept || count(thread, block, change);
    note_place(resized, size, was_slow);
}
