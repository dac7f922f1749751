#include "tracker/heap/block_table.h"

#include "base/hash.h"
#include "tracker/heap/accounts.h"

static bool is_mapped(const struct store *store, uint64_t address)
{
    return LIKELY(!store->opaque && map_covers(address));
}

/* By the hash's top bits, as a table goes by its lowest. A pointer's tag is no part of a mapped address. */
static struct handles *table_for(struct store *store, uint64_t *address)
{
    if (is_mapped(store, *address))
        *address %= UINT64_C(1) << MAP_ADDRESS_BITS;
    return &store->tables[hash_word(*address) / (UINT32_MAX / STORE_TABLES + 1)];
}

static bool take_from_table(struct store *store, uint64_t address, struct block *block)
{
    struct handles *table = table_for(store, &address);
    return handles_take(table, address, block);
}

bool store_take_stale(struct store *store, uint64_t address, uint64_t size, struct block *stale)
{
    if (!is_mapped(store, address))
        return take_from_table(store, address, stale);
    while (UNLIKELY(map_take_stale(&store->map, address, size, stale)))
        if (stale->account != ACCOUNT_SAMPLED || take_from_table(store, address, stale))
            return true;
    return false;
}

bool store_put(struct store *store, uint64_t address, struct block block)
{
    if (is_mapped(store, address) && block.sample == 0)
        return map_put(&store->map, address, block);

    uint64_t key = address;
    struct handles *table = table_for(store, &key);
    if (!handles_put(table, key, block))
        return false;
    /* Any size of the same plane will do, and so these cells use one colour in all. */
    const struct block marker = {.account = ACCOUNT_SAMPLED, .size = block.size >= MAP_LARGE ? MAP_LARGE : 0};
    if (!is_mapped(store, address) || map_put(&store->map, address, marker))
        return true;
    handles_remove(table, key);
    return false;
}

bool store_take(struct store *store, uint64_t address, struct block *block)
{
    if (is_mapped(store, address)) {
        if (!map_take(&store->map, address, block))
            return false;
        if (block->account != ACCOUNT_SAMPLED)
            return true;
    }
    return take_from_table(store, address, block);
}

/* The markers are visited too, and count nowhere. */
void store_visit(const struct store *store, void (*visit)(struct block block, void *context), void *context)
{
    map_visit(&store->map, visit, context);
    for (size_t i = 0; i < STORE_TABLES; i++)
        handles_visit(&store->tables[i], visit, context);
}

void store_after_fork(struct store *store)
{
    for (size_t i = 0; i < STORE_TABLES; i++)
        lock_after_fork(&store->tables[i].lock);
}
