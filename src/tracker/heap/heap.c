#include "tracker/heap/heap.h"

#include "tracker/heap/allocator.h"
#include "tracker/segment/losses.h"
#include "tracker/segment/ring_samples.h"

struct store heap_store;

/* The tracker has no thread or timer, so these are done whenever a ledger is full. */
static void do_chores(struct thread *thread)
{
    if (thread) {
        thread_attach(thread);
        sampling_review(&thread->sampling);
    }
    history_tick();
}

static NEVER_INLINE void count_slowly(enum change change, struct block block)
{
    if (block.sample != 0)
        sample_count(block.sample, block.size, change == ALLOCATED);
    struct thread *thread = change == FREED ? thread_for_free() : thread_get();
    if (!thread || !ledger_has_room(&thread->ledger, change, block.size))
        do_chores(thread);
    const bool external = accounts_key(block.account)->kind == WIRE_ACCOUNT_EXTERNAL;
    ledger_record(thread && !external ? &thread->ledger : NULL, change, block.account, block.size);
}

void heap_count(enum change change, struct block block)
{
    if (block.sample != 0 || !self.thread ||
        !ledger_try_any_line(&self.thread->ledger, change, block.account, block.size))
        count_slowly(change, block);
}

bool heap_keep(struct store *store, uint64_t address, struct block block)
{
    struct block stale;
    while (UNLIKELY(store_take_stale(store, address, block.size, &stale))) {
        losses_count(WIRE_LOSS_MISSED_FREES);
        heap_count(FREED, stale);
    }
    if (LIKELY(store_put(store, address, block)))
        return true;
    losses_count(WIRE_LOSS_BLOCKS);
    return false;
}

void heap_add_slowly(const void *address, size_t size, const struct frame *caller)
{
    const struct block block =
        charge_heap(LIKELY(self.thread) ? self.thread : thread_get(), self.context, size, caller);
    if ((block.sample == 0 && size < MAP_LARGE && map_try_to_put_small(&heap_store.map, (uintptr_t)address, block)) ||
        heap_keep(&heap_store, (uintptr_t)address, block))
        heap_count(ALLOCATED, block);
    allocator_note_block(address, size);
    allocator_note_caller(caller->address);
}

struct block heap_lift(const void *address)
{
    struct block block;
    if (!store_take(&heap_store, (uintptr_t)address, &block))
        return (struct block){0};
    allocator_forget_block(address, block.size);
    return block;
}

void heap_drop(struct block lifted)
{
    if (lifted.account != ACCOUNT_NONE)
        heap_count(FREED, lifted);
    else
        losses_count(WIRE_LOSS_UNKNOWN_FREES);
}

void heap_remove_slowly(const void *address)
{
    heap_drop(heap_lift(address));
}

bool heap_remove_if_known(const void *address)
{
    const struct block lifted = heap_lift(address);
    if (lifted.account != ACCOUNT_NONE)
        heap_count(FREED, lifted);
    return lifted.account != ACCOUNT_NONE;
}

void heap_restore(const void *address, uint32_t record)
{
    const struct block block = map_block_of(record);
    if (heap_keep(&heap_store, (uintptr_t)address, block))
        heap_count(ALLOCATED, block);
}

void heap_put_back(const void *address, struct block lifted)
{
    if (lifted.account == ACCOUNT_NONE)
        return;
    if (!heap_keep(&heap_store, (uintptr_t)address, lifted))
        heap_count(FREED, lifted);
    allocator_note_block(address, lifted.size);
}
