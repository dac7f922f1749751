#include "tracker/reports.h"

#include "tracker/accounts.h"
#include "tracker/handles.h"
#include "tracker/heap.h"
#include "tracker/history.h"
#include "tracker/losses.h"

#include <llm/llm.h>

static struct map pool_map;
static struct handles unaligned, external;

/* NULL for a block that belongs in the map. */
static struct handles *table_for(uint32_t kind, uint64_t address)
{
    return kind == LLM_KIND_EXTERNAL ? &external : map_covers(address) ? NULL : &unaligned;
}

static void count(uint32_t kind, enum change change, struct block block)
{
    if (kind == LLM_KIND_HEAP) {
        heap_count(change, block);
    } else {
        history_tick();
        ledger_record(NULL, change, block.account, block.size);
    }
}

static bool take(uint32_t kind, uint64_t address, struct block *block)
{
    struct handles *table = table_for(kind, address);
    const bool found = table ? handles_take(table, address, block) : map_take(&pool_map, address, block);
    if (!found)
        losses_count(WIRE_LOSS_UNKNOWN_FREES);
    return found;
}

static bool put(uint32_t kind, uint64_t address, struct block block, uint16_t colour)
{
    struct handles *table = table_for(kind, address);
    struct block stale;
    while (table ? handles_take(table, address, &stale) : map_take_stale(&pool_map, address, block.size, &stale)) {
        losses_count(WIRE_LOSS_MISSED_FREES);
        count(kind, FREED, stale);
    }
    const bool kept = table ? handles_put(table, address, block) : map_put(&pool_map, address, block, colour);
    if (!kept)
        losses_count(WIRE_LOSS_BLOCKS);
    return kept;
}

static struct cached_record record_for(uint32_t kind, uint64_t size, uint32_t default_tag)
{
    const enum context_field field = kind == LLM_KIND_HEAP ? CONTEXT_TAG : CONTEXT_PLATFORM_TAG;
    uint64_t context = context_for_sets(self.context, segment_sets());
    if (context_get(context, field) == WIRE_ID_UNTAGGED)
        context = context_with(context, field, default_tag);
    if (kind == LLM_KIND_HEAP)
        return heap_record_for(context, kind, size);

    const bool paused = context_get(context, CONTEXT_PAUSES) & kind;
    return (struct cached_record){.account =
                                      paused ? ACCOUNT_PAUSED : accounts_for_external(context_get(context, field))};
}

void reports_add(uint32_t kind, uint64_t address, uint64_t size, uint32_t default_tag)
{
    const struct cached_record record = record_for(kind, size, default_tag);
    const struct block block = {record.account, size};
    if (put(kind, address, block, record.colour))
        count(kind, ALLOCATED, block);
}

void reports_remove(uint32_t kind, uint64_t address)
{
    struct block block;
    if (take(kind, address, &block))
        count(kind, FREED, block);
}

void reports_move(uint32_t kind, uint64_t from, uint64_t to)
{
    struct block block;
    if (take(kind, from, &block) && !put(kind, to, block, COLOUR_NONE))
        count(kind, FREED, block);
}

void reports_visit(void (*visit)(struct block block, void *context), void *context)
{
    map_visit(&pool_map, visit, context);
    handles_visit(&unaligned, visit, context);
    handles_visit(&external, visit, context);
}

void reports_after_fork(void)
{
    lock_after_fork(&unaligned.lock);
    lock_after_fork(&external.lock);
}
