#include "tracker/heap/heap.h"

#include "tracker/heap/allocator.h"
#include "tracker/segment/losses.h"
#include "tracker/segment/ring_samples.h"

struct block_table heap_blocks;

/* The tracker has no thread or timer, so this is done whenever a thread's counters run out of room. */
static void run_periodic_work(struct thread *thread)
{
    if (thread) {
        thread_attach(thread);
        sampling_review(&thread->sampling);
    }
    ring_samples_tick();
}

static NEVER_INLINE void count_slowly(enum change change, struct block block)
{
    if (block.sample != 0)
        sample_count(block.sample, block.size, change == ALLOCATED);
    struct thread *thread = change == FREED ? thread_for_free() : thread_get();
    if (!thread || !thread_counters_has_room(&thread->counters, change, block.size))
        run_periodic_work(thread);
    const bool external = accounts_key(block.account)->kind == WIRE_ACCOUNT_EXTERNAL;
    thread_counters_record(thread && !external ? &thread->counters : NULL, change, block.account, block.size);
}

void heap_count(enum change change, struct block block)
{
    if (block.sample != 0 || !self.thread ||
        !thread_counters_try_any_delta(&self.thread->counters, change, block.account, block.size))
        count_slowly(change, block);
}

bool heap_keep(struct block_table *table, uint64_t address, struct block block)
{
    struct block stale;
    while (UNLIKELY(block_table_take_stale(table, address, block.size, &stale))) {
        losses_count(WIRE_LOSS_MISSED_FREES);
        heap_count(FREED, stale);
    }
    if (LIKELY(block_table_put(table, address, block)))
        return true;
    losses_count(WIRE_LOSS_BLOCKS);
    return false;
}

void heap_add_slowly(const void *address, size_t size, const struct call_frame *caller)
{
    const struct block block =
        charge_heap(LIKELY(self.thread) ? self.thread : thread_get(), self.context, size, caller);
    if ((block.sample == 0 && size < SHADOW_LARGE &&
         shadow_try_to_put_small(&heap_blocks.shadow, (uintptr_t)address, block)) ||
        heap_keep(&heap_blocks, (uintptr_t)address, block))
        heap_count(ALLOCATED, block);
    allocator_note_block(address, size);
    allocator_note_caller(caller->address);
}

struct block heap_detach(const void *address)
{
    struct block block;
    if (!block_table_take(&heap_blocks, (uintptr_t)address, &block))
        return (struct block){0};
    allocator_forget_block(address, block.size);
    return block;
}

void heap_drop(struct block detached)
{
    if (detached.account != ACCOUNT_NONE)
        heap_count(FREED, detached);
    else
        losses_count(WIRE_LOSS_UNKNOWN_FREES);
}

void heap_remove_slowly(const void *address)
{
    heap_drop(heap_detach(address));
}

bool heap_remove_if_known(const void *address)
{
    const struct block detached = heap_detach(address);
    if (detached.account != ACCOUNT_NONE)
        heap_count(FREED, detached);
    return detached.account != ACCOUNT_NONE;
}

void heap_restore(const void *address, uint32_t record)
{
    const struct block block = shadow_block_of(record);
    if (heap_keep(&heap_blocks, (uintptr_t)address, block))
        heap_count(ALLOCATED, block);
}

void heap_reattach(const void *address, struct block detached)
{
    if (detached.account == ACCOUNT_NONE)
        return;
    if (!heap_keep(&heap_blocks, (uintptr_t)address, detached))
        heap_count(FREED, detached);
    allocator_note_block(address, detached.size);
}
