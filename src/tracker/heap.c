#include "tracker/heap.h"

#include "tracker/allocator.h"
#include "tracker/history.h"
#include "tracker/losses.h"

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

void heap_count(enum change change, struct block block)
{
    if (block.sample != 0)
        sample_count(block.sample, block.size, change == ALLOCATED);
    struct thread *thread = LIKELY(self.thread) ? self.thread : change == FREED ? thread_for_free() : thread_get();
    if (!thread || !ledger_has_room(&thread->ledger, change, block.size))
        do_chores(thread);
    else if (ledger_has_line(&thread->ledger, block.account) &&
             ledger_try(&thread->ledger, change, block.account, block.size))
        return;
    const bool external = accounts_key(block.account)->kind == WIRE_ACCOUNT_EXTERNAL;
    ledger_record(thread && !external ? &thread->ledger : NULL, change, block.account, block.size);
}

bool heap_keep(struct store *store, uint64_t address, struct block block, uint16_t colour)
{
    struct block stale;
    while (UNLIKELY(store_take_stale(store, address, block.size, &stale))) {
        losses_count(WIRE_LOSS_MISSED_FREES);
        heap_count(FREED, stale);
    }
    if (LIKELY(store_put(store, address, block, colour)))
        return true;
    losses_count(WIRE_LOSS_BLOCKS);
    return false;
}

void heap_add_slowly(const void *address, size_t size, const struct frame *caller)
{
    uint16_t colour;
    struct thread *thread = LIKELY(self.thread) ? self.thread : thread_get();
    const struct block block = charge_heap(thread, self.context, size, caller, &colour);
    const bool is_plain = block.sample == 0 && palette_has(colour);
    if ((is_plain && map_try_to_put(&heap_store.map, (uintptr_t)address, colour)) ||
        heap_keep(&heap_store, (uintptr_t)address, block, colour))
        heap_count(ALLOCATED, block);
    if (size >= MAP_LARGE)
        allocator_note_block(address);
}

struct block heap_lift_slowly(const void *address)
{
    struct block block;
    if (!store_take(&heap_store, (uintptr_t)address, &block))
        return (struct block){0};
    if (block.size >= MAP_LARGE)
        allocator_forget_block(address);
    return block;
}

void heap_drop_slowly(struct block lifted)
{
    if (lifted.account != ACCOUNT_NONE)
        heap_count(FREED, lifted);
    else
        losses_count(WIRE_LOSS_UNKNOWN_FREES);
}

void heap_put_back(const void *address, struct block lifted)
{
    if (lifted.account == ACCOUNT_NONE)
        return;
    if (!heap_keep(&heap_store, (uintptr_t)address, lifted, COLOUR_NONE))
        heap_count(FREED, lifted);
    if (lifted.size >= MAP_LARGE)
        allocator_note_block(address);
}
