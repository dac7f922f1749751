#include "tracker/heap/block_table.h"

#include "base/hash.h"
#include "tracker/heap/accounts.h"

static bool is_mapped(const struct block_table *table, uint64_t address)
{
    return LIKELY(!table->opaque && shadow_covers(address));
}

/* By the hash's top bits, since each map indexes by the lowest. A pointer's tag is ignored, as in shadow memory. */
static struct locked_map *map_for(struct block_table *table, uint64_t *address)
{
    if (is_mapped(table, *address))
        *address %= UINT64_C(1) << SHADOW_ADDRESS_BITS;
    return &table->tables[hash_word(*address) / (UINT32_MAX / BLOCK_TABLE_MAPS + 1)];
}

static bool take_from_table(struct block_table *table, uint64_t address, struct block *block)
{
    struct locked_map *locked = map_for(table, &address);
    return locked_map_take(locked, address, block);
}

bool block_table_take_stale(struct block_table *table, uint64_t address, uint64_t size, struct block *stale)
{
    if (!is_mapped(table, address))
        return take_from_table(table, address, stale);
    while (UNLIKELY(shadow_take_stale(&table->shadow, address, size, stale)))
        if (stale->account != ACCOUNT_SAMPLED || take_from_table(table, address, stale))
            return true;
    return false;
}

bool block_table_put(struct block_table *table, uint64_t address, struct block block)
{
    if (is_mapped(table, address) && block.sample == 0)
        return shadow_put(&table->shadow, address, block);

    uint64_t key = address;
    struct locked_map *locked = map_for(table, &key);
    if (!locked_map_put(locked, key, block))
        return false;
    /* The marker's size only has to choose the same level as the block's, so all small markers share one bucket. */
    const struct block marker = {.account = ACCOUNT_SAMPLED, .size = block.size >= SHADOW_LARGE ? SHADOW_LARGE : 0};
    if (!is_mapped(table, address) || shadow_put(&table->shadow, address, marker))
        return true;
    locked_map_remove(locked, key);
    return false;
}

bool block_table_take(struct block_table *table, uint64_t address, struct block *block)
{
    if (is_mapped(table, address)) {
        if (!shadow_take(&table->shadow, address, block))
            return false;
        if (block->account != ACCOUNT_SAMPLED)
            return true;
    }
    return take_from_table(table, address, block);
}

/* The markers are visited too, and count nowhere. */
void block_table_visit(const struct block_table *table, void (*visit)(struct block block, void *context), void *context)
{
    shadow_visit(&table->shadow, visit, context);
    for (size_t i = 0; i < BLOCK_TABLE_MAPS; i++)
        locked_map_visit(&table->tables[i], visit, context);
}

void block_table_after_fork(struct block_table *table)
{
    for (size_t i = 0; i < BLOCK_TABLE_MAPS; i++)
        lock_after_fork(&table->tables[i].lock);
}
