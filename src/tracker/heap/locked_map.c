/* Open addressing with linear probing, at most three quarters full. */
#include "tracker/heap/locked_map.h"

#include "base/hash.h"
#include "tracker/memory/pages.h"

struct handle {
    uint64_t key;
    union {
        struct block block;
        struct pair pair;
    };
};

static_assert(sizeof(struct handle) == sizeof(struct hashed_block), "a scan reads these");

struct locked_map_table {
    size_t mask;
    struct handle slots[];
};

enum { FIRST_SLOTS = 128 };

static size_t table_size(size_t slots)
{
    return sizeof(struct locked_map_table) + slots * sizeof(struct handle);
}

/* The key's slot, or the empty one where it belongs. */
static struct handle *slot_for(struct locked_map_table *table, uint64_t key)
{
    size_t at = hash_word(key) & table->mask;
    while (table->slots[at].key != 0 && table->slots[at].key != key)
        at = (at + 1) & table->mask;
    return &table->slots[at];
}

static bool make_room(struct locked_map *map)
{
    struct locked_map_table *old = map->table;
    const size_t old_slots = old ? old->mask + 1 : 0;
    if (map->count < old_slots / 4 * 3)
        return true;

    const size_t slots = old ? 2 * old_slots : FIRST_SLOTS;
    struct locked_map_table *table = pages_new(table_size(slots), WIRE_PART_MAP);
    if (!table)
        return false;
    table->mask = slots - 1;
    for (size_t at = 0; old && at < old_slots; at++)
        if (old->slots[at].key != 0)
            *slot_for(table, old->slots[at].key) = old->slots[at];
    map->table = table;
    if (old)
        pages_free(old, table_size(old_slots));
    return true;
}

static bool put(struct locked_map *map, struct handle handle)
{
    lock_take(&map->lock);
    const bool room = make_room(map);
    if (room) {
        struct handle *slot = slot_for(map->table, handle.key);
        map->count += slot->key == 0;
        *slot = handle;
    }
    lock_drop(&map->lock);
    return room;
}

bool locked_map_put(struct locked_map *map, uint64_t key, struct block block)
{
    return put(map, (struct handle){.key = key, .block = block});
}

bool locked_map_put_pair(struct locked_map *map, uint64_t key, struct pair pair)
{
    return put(map, (struct handle){.key = key, .pair = pair});
}

bool locked_map_find_pair(struct locked_map *map, uint64_t key, struct pair *pair)
{
    lock_take(&map->lock);
    const struct handle *slot = map->table ? slot_for(map->table, key) : NULL;
    const bool found = slot && slot->key != 0;
    if (found)
        *pair = slot->pair;
    lock_drop(&map->lock);
    return found;
}

/* Moves later entries back over the gap, so that no search stops short of them. */
static void close_gap(struct locked_map_table *table, size_t gap)
{
    for (size_t at = (gap + 1) & table->mask; table->slots[at].key != 0; at = (at + 1) & table->mask) {
        const size_t from_home = (at - hash_word(table->slots[at].key)) & table->mask;
        if (from_home >= ((at - gap) & table->mask)) {
            table->slots[gap] = table->slots[at];
            gap = at;
        }
    }
    table->slots[gap].key = 0;
}

bool locked_map_take(struct locked_map *map, uint64_t key, struct block *block)
{
    lock_take(&map->lock);
    struct locked_map_table *table = map->table;
    const struct handle *slot = table ? slot_for(table, key) : NULL;
    const bool found = slot && slot->key != 0;
    if (found) {
        *block = slot->block;
        close_gap(table, (size_t)(slot - table->slots));
        map->count--;
    }
    lock_drop(&map->lock);
    return found;
}

void locked_map_remove(struct locked_map *map, uint64_t key)
{
    locked_map_take(map, key, &(struct block){0});
}

void locked_map_clear(struct locked_map *map)
{
    lock_take(&map->lock);
    struct locked_map_table *table = atomic_exchange(&map->table, NULL);
    map->count = 0;
    if (table)
        pages_free(table, table_size(table->mask + 1));
    lock_drop(&map->lock);
}

/* A fork in the middle of close_gap leaves an entry in two slots, of which a search finds one. */
void locked_map_visit(const struct locked_map *map, block_visitor *visit, void *context)
{
    struct locked_map_table *table = map->table;
    for (size_t at = 0; table && at <= table->mask; at++)
        if (table->slots[at].key != 0 && slot_for(table, table->slots[at].key) == &table->slots[at])
            visit(table->slots[at].block, context);
}
