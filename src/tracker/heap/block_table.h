/* The record of each live block, by its address: one table for the heap, and one for each kind of block that is
 * reported by hand. Nearly all records are in shadow memory. A sampled block, or one that shadow memory cannot hold, is
 * in a hash table under a lock. Any thread. Zeroed, it is empty. */
#ifndef TRACKER_HEAP_BLOCK_TABLE_H
#define TRACKER_HEAP_BLOCK_TABLE_H

#include "tracker/heap/accounts.h"
#include "tracker/heap/locked_map.h"

struct block_table {
    struct shadow shadow;
    bool opaque; /* its keys are handles, not addresses */
    struct locked_map tables[WIRE_HASH_TABLES];
};

static inline bool block_table_shadows(const struct block_table *table, uint64_t address)
{
    return LIKELY(!table->opaque && shadow_covers(address));
}

typedef void block_table_walk(const struct block_table *table, block_visitor *visit, void *context);

/* As in shadow.h. Those that end in _locked are for the hash tables alone. */
bool block_table_take_stale(struct block_table *table, uint64_t address, uint64_t size, struct block *stale);
bool block_table_put(struct block_table *table, uint64_t address, struct block block);
bool block_table_take_locked(struct block_table *table, uint64_t address, struct block *block);
void block_table_visit(const struct block_table *table, block_visitor *visit, void *context);
void block_table_visit_locked(const struct block_table *table, block_visitor *visit, void *context);

ALWAYS_INLINE bool block_table_take(struct block_table *table, struct leaf_cache *cache, uint64_t address,
                                    struct block *block)
{
    if (block_table_shadows(table, address)) {
        if (!shadow_take(&table->shadow, cache, address, block))
            return false;
        if (LIKELY(block->account != ACCOUNT_SAMPLED))
            return true;
    }
    struct block found; /* so that `block` can stay in registers */
    if (!block_table_take_locked(table, address, &found))
        return false;
    *block = found;
    return true;
}

void block_table_clear(struct block_table *table);
void block_table_after_fork(struct block_table *table);

#endif
