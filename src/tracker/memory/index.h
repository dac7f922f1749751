/* A hash index from a key to an id other than 0, for tables that only grow. The owner keeps the keys. Any thread may
 * search it without a lock, while one at a time adds; such a search may miss the newest ids. Zeroed, it is empty. */
#ifndef TRACKER_MEMORY_INDEX_H
#define TRACKER_MEMORY_INDEX_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

struct index_table {
    uint32_t mask;
    _Atomic uint64_t slots[]; /* hash << 32 | id; at most half are used */
};

struct index {
    struct index_table *_Atomic table;
    uint32_t count;
};

/* The id, or 0. Inline, so that `matches` is too. */
static inline uint32_t index_find(const struct index *index, uint32_t hash,
                                  bool (*matches)(uint32_t id, const void *key), const void *key)
{
    const struct index_table *table = atomic_load_explicit(&index->table, memory_order_acquire);
    for (uint32_t at = hash; table; at++) {
        const uint64_t slot = atomic_load_explicit(&table->slots[at & table->mask], memory_order_acquire);
        if (slot == 0 || (slot >> 32 == hash && matches((uint32_t)slot, key)))
            return (uint32_t)slot;
    }
    return 0;
}

/* Makes room for one more id, so that the owner can fail before it has changed anything. */
bool index_reserve(struct index *index);

/* Publishes the id, and with it all that this thread wrote before. */
void index_add(struct index *index, uint32_t hash, uint32_t id);

#endif
