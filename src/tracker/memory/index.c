#include "tracker/memory/index.h"

#include "tracker/memory/pages.h"

enum { FIRST_SLOTS = 128 };

static void place(struct index_table *table, uint64_t slot)
{
    uint32_t at = (uint32_t)(slot >> 32);
    while (atomic_load_explicit(&table->slots[at & table->mask], memory_order_relaxed) != 0)
        at++;
    atomic_store_explicit(&table->slots[at & table->mask], slot, memory_order_release);
}

/* A search may still be in the old table, so that is never freed. All old tables together are smaller than the new. */
bool index_reserve(struct index *index)
{
    const struct index_table *old = index->table;
    const uint32_t old_slots = old ? old->mask + 1 : 0;
    if (index->count < old_slots / 2)
        return true;

    const uint32_t slots = old ? 2 * old_slots : FIRST_SLOTS;
    struct index_table *table = pages_carve(sizeof *table + slots * sizeof *table->slots, WIRE_PART_TABLES);
    if (!table)
        return false;
    table->mask = slots - 1;
    for (uint32_t at = 0; old && at < old_slots; at++)
        if (old->slots[at] != 0)
            place(table, old->slots[at]);
    index->table = table;
    return true;
}

void index_add(struct index *index, uint32_t hash, uint32_t id)
{
    index->count++;
    place(index->table, (uint64_t)hash << 32 | id);
}
