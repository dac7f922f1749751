#include "tracker/heap/manual_allocs.h"

#include "tracker/heap/heap.h"
#include "tracker/heap/listed_blocks.h"
#include "tracker/names.h"
#include "tracker/segment/losses.h"

#include <llm/llm.h>

SPARSE static struct block_table pools, external;
SPARSE static struct locked_map estimates;

static struct block_table *store_for(uint32_t kind)
{
    if (kind == LLM_KIND_POOL)
        return &pools;
    if (!external.opaque)
        external.opaque = true; /* an initializer would put the whole table in the library's file */
    return &external;
}

static struct block charge(uint32_t kind, uint64_t size, uint32_t default_tag, const struct call_frame *caller)
{
    const enum context_field field = kind == LLM_KIND_POOL ? CONTEXT_TAG : CONTEXT_PLATFORM_TAG;
    if (context_get(self.context, CONTEXT_PAUSES) & kind)
        return (struct block){.account = ACCOUNT_PAUSED}; /* with no size, as that account has the allocator's blocks */
    uint64_t context = context_with(self.context, CONTEXT_PAUSES, 0);
    if (context_get(context, field) == WIRE_ID_UNTAGGED)
        context = context_with(context, field, default_tag);
    if (kind == LLM_KIND_EXTERNAL)
        return (struct block){.account = charge_external(context_get(context, field)), .size = size};

    struct block block = charge_heap(thread_get(), context_of_pool(context), size, caller);
    listed_blocks_choose(&block);
    return block;
}

void manual_allocs_add(uint32_t kind, uint64_t address, uint64_t size, uint32_t default_tag,
                       const struct call_frame *caller)
{
    const struct block block = charge(kind, size, default_tag, caller);
    if (heap_keep(store_for(kind), address, block))
        heap_count_allocation(block);
}

static bool take(uint32_t kind, uint64_t address, struct block *block)
{
    const bool found = block_table_take(store_for(kind), NULL, address, block);
    if (!found)
        losses_count(WIRE_LOSS_UNKNOWN_FREES);
    return found;
}

void manual_allocs_remove(uint32_t kind, uint64_t address)
{
    struct block block;
    if (take(kind, address, &block))
        heap_count_free(block);
}

void manual_allocs_move(uint32_t kind, uint64_t from, uint64_t to)
{
    struct block block;
    if (take(kind, from, &block) && !heap_keep(store_for(kind), to, block))
        heap_count_free(block);
}

static bool take_estimate(uint64_t handle, struct block *block)
{
    const bool found = locked_map_take(&estimates, handle, block);
    if (found && block->size > 0)
        heap_count_free(*block);
    return found;
}

void manual_allocs_estimate(uint64_t handle, uint64_t size, uint32_t tag, const struct call_frame *caller)
{
    struct block block;
    const bool known = take_estimate(handle, &block);
    block = (struct block){.account = known ? charge_to_tag(block.account, tag) : charge_estimate(tag, caller),
                           .size = size};
    names_note_use(accounts_key(block.account)->tag, WIRE_USE_ESTIMATE);
    if (!locked_map_put(&estimates, handle, block))
        losses_count(WIRE_LOSS_BLOCKS);
    else if (size > 0)
        heap_count_allocation(block);
}

void manual_allocs_remove_estimate(uint64_t handle)
{
    take_estimate(handle, &(struct block){0});
}

struct visit {
    block_visitor *visit;
    void *context;
};

static void visit_unless_empty(struct block block, void *context)
{
    const struct visit *outer = context;
    if (block.size > 0)
        outer->visit(block, outer->context);
}

void manual_allocs_visit(block_table_walk *walk, block_visitor *visit, void *context)
{
    walk(&pools, visit, context);
    walk(&external, visit, context);
    locked_map_visit(&estimates, visit_unless_empty, &(struct visit){visit, context});
}

void manual_allocs_clear(void)
{
    block_table_clear(&pools);
    block_table_clear(&external);
}

void manual_allocs_after_fork(void)
{
    block_table_after_fork(&pools);
    block_table_after_fork(&external);
    lock_after_fork(&estimates.lock);
}
