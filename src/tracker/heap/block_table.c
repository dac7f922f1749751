#include "tracker/heap/block_table.h"

#include "base/hash.h"
#include "tracker/heap/accounts.h"
#include "tracker/heap/listed_blocks.h"
#include "tracker/heap/shadow_trim.h"

struct shadow_trims shadow_trims;

/* By the hash's top bits, since each map indexes by the lowest. A pointer's tag is ignored, as in shadow memory. */
static struct locked_map *map_for(struct block_table *table, uint64_t *address)
{
    if (block_table_shadows(table, *address))
        *address %= UINT64_C(1) << SHADOW_ADDRESS_BITS;
    return &table->tables[hash_word(*address) / (UINT32_MAX / WIRE_HASH_TABLES + 1)];
}

bool block_table_take_stale(struct block_table *table, uint64_t address, uint64_t size, struct block *stale)
{
    if (!block_table_shadows(table, address))
        return block_table_take_locked(table, address, stale);
    while (UNLIKELY(shadow_take_stale(&table->shadow, address, size, stale)))
        if (stale->account != ACCOUNT_SAMPLED || block_table_take_locked(table, address, stale))
            return true;
    return false;
}

static bool put_in_shadow(struct shadow *shadow, uint64_t address, struct block block)
{
    for (;;) {
        const uint32_t trims = shadow_trim_await();
        const bool put = shadow_put(shadow, address, block);
        if (!shadow_trim_has_begun_since(trims))
            return put;
    }
}

bool block_table_put(struct block_table *table, uint64_t address, struct block block)
{
    if (block_table_shadows(table, address) && block.sample == 0)
        return put_in_shadow(&table->shadow, address, block);

    uint64_t key = address;
    struct locked_map *locked = map_for(table, &key);
    if (!locked_map_put(locked, key, block))
        return false;
    /* The marker's size only has to choose the same level as the block's, so all small markers share one bucket. */
    const struct block marker = {.account = ACCOUNT_SAMPLED, .size = block.size >= SHADOW_LARGE ? SHADOW_LARGE : 0};
    if (block_table_shadows(table, address) && !put_in_shadow(&table->shadow, address, marker)) {
        locked_map_remove(locked, key);
        return false;
    }
    if (!table->opaque && listed_blocks_include(block))
        listed_blocks_add(address, block);
    return true;
}

bool block_table_take_locked(struct block_table *table, uint64_t address, struct block *block)
{
    struct locked_map *locked = map_for(table, &address);
    if (!locked_map_take(locked, address, block))
        return false;
    if (!table->opaque && listed_blocks_include(*block))
        listed_blocks_remove(address);
    return true;
}

/* The markers are visited too, and count nowhere. */
void block_table_visit(const struct block_table *table, block_visitor *visit, void *context)
{
    shadow_visit(&table->shadow, visit, context);
    block_table_visit_locked(table, visit, context);
}

void block_table_visit_locked(const struct block_table *table, block_visitor *visit, void *context)
{
    for (size_t i = 0; i < WIRE_HASH_TABLES; i++)
        locked_map_visit(&table->tables[i], visit, context);
}

void block_table_clear(struct block_table *table)
{
    shadow_clear(&table->shadow);
    for (size_t i = 0; i < WIRE_HASH_TABLES; i++)
        locked_map_clear(&table->tables[i]);
}

void block_table_after_fork(struct block_table *table)
{
    for (size_t i = 0; i < WIRE_HASH_TABLES; i++)
        lock_after_fork(&table->tables[i].lock);
}
