#include "tracker/heap.h"

#include "tracker/accounts.h"
#include "tracker/allocator.h"
#include "tracker/history.h"
#include "tracker/losses.h"

#include <llm/llm.h>

struct map heap_map;

void heap_count(enum change change, struct block block)
{
    struct thread *thread = LIKELY(self.thread) ? self.thread : change == FREED ? thread_for_free() : thread_get();
    if (thread && ledger_try(&thread->ledger, change, block.account, block.size))
        return;
    if (thread)
        thread_attach(thread);
    history_tick();
    ledger_record(thread ? &thread->ledger : NULL, change, block.account, block.size);
}

static struct cached_record look_up(uint64_t context, uint64_t size)
{
    const bool paused = context_get(context, CONTEXT_PAUSES) & LLM_KIND_MALLOC;
    const uint32_t account = paused ? ACCOUNT_PAUSED : accounts_for_heap(context);
    return (struct cached_record){heap_cache_key(context, size), account,
                                  size < MAP_LARGE ? palette_colour(record_make(account, size)) : COLOUR_NONE};
}

struct cached_record heap_record_for(uint64_t context, uint32_t kind, uint64_t size)
{
    /* The cache is keyed as for malloc, so another kind's pause takes the place of malloc's. */
    if (kind != LLM_KIND_MALLOC)
        context =
            context_with(context, CONTEXT_PAUSES, (context_get(context, CONTEXT_PAUSES) & kind) ? LLM_KIND_MALLOC : 0);
    if (size > MAP_LARGE)
        size = MAP_LARGE; /* large blocks have no colour, and share one entry */
    if (!self.thread)
        return look_up(context, size);

    struct cached_record *cached = heap_cache_entry(self.thread, context, size);
    if (cached->key != heap_cache_key(context, size))
        *cached = look_up(context, size);
    return *cached;
}

void heap_add_slowly(const void *address, size_t size)
{
    struct block stale;
    while (UNLIKELY(map_take_stale(&heap_map, (uintptr_t)address, size, &stale))) {
        losses_count(WIRE_LOSS_MISSED_FREES);
        heap_count(FREED, stale);
    }
    const struct cached_record record =
        heap_record_for(context_for_sets(self.context, segment_sets()), LLM_KIND_MALLOC, size);
    const struct block block = {record.account, size};
    if (map_covers((uintptr_t)address) && map_put(&heap_map, (uintptr_t)address, block, record.colour))
        heap_count(ALLOCATED, block);
    else
        losses_count(WIRE_LOSS_BLOCKS);
    if (size >= MAP_LARGE)
        allocator_note_block(address);
}

struct block heap_lift_slowly(const void *address)
{
    struct block block;
    if (!map_take(&heap_map, (uintptr_t)address, &block))
        return (struct block){0};
    if (block.size >= MAP_LARGE)
        allocator_forget_block(address);
    return block;
}

void heap_drop_slowly(struct block lifted)
{
    if (lifted.account != 0)
        heap_count(FREED, lifted);
    else
        losses_count(WIRE_LOSS_UNKNOWN_FREES);
}

void heap_put_back(const void *address, struct block lifted)
{
    if (lifted.account == 0)
        return;
    if (!map_put(&heap_map, (uintptr_t)address, lifted, COLOUR_NONE)) {
        losses_count(WIRE_LOSS_BLOCKS);
        heap_count(FREED, lifted);
    }
    if (lifted.size >= MAP_LARGE)
        allocator_note_block(address);
}
