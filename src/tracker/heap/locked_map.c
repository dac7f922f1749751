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

struct handle_table {
    size_t mask;
    struct handle slots[];
};

enum { FIRST_SLOTS = 128 };

static size_t table_size(size_t slots)
{
    return sizeof(struct handle_table) + slots * sizeof(struct handle);
}

/* The key's slot, or the empty one where it belongs. */
static struct handle *slot_for(struct handle_table *table, uint64_t key)
{
    size_t at = hash_word(key) & table->mask;
    while (table->slots[at].key != 0 && table->slots[at].key != key)
        at = (at + 1) & table->mask;
    return &table->slots[at];
}

static bool make_room(struct handles *handles)
{
    struct handle_table *old = handles->table;
    const size_t old_slots = old ? old->mask + 1 : 0;
    if (handles->count < old_slots / 4 * 3)
        return true;

    const size_t slots = old ? 2 * old_slots : FIRST_SLOTS;
    struct handle_table *table = pages_new(table_size(slots), WIRE_PART_MAP);
    if (!table)
        return false;
    table->mask = slots - 1;
    for (size_t at = 0; old && at < old_slots; at++)
        if (old->slots[at].key != 0)
            *slot_for(table, old->slots[at].key) = old->slots[at];
    handles->table = table;
    if (old)
        pages_free(old, table_size(old_slots));
    return true;
}

static bool put(struct handles *handles, struct handle handle)
{
    lock_take(&handles->lock);
    const bool room = make_room(handles);
    if (room) {
        struct handle *slot = slot_for(handles->table, handle.key);
        handles->count += slot->key == 0;
        *slot = handle;
    }
    lock_drop(&handles->lock);
    return room;
}

bool handles_put(struct handles *handles, uint64_t key, struct block block)
{
    return put(handles, (struct handle){.key = key, .block = block});
}

bool handles_put_pair(struct handles *handles, uint64_t key, struct pair pair)
{
    return put(handles, (struct handle){.key = key, .pair = pair});
}

bool handles_find_pair(struct handles *handles, uint64_t key, struct pair *pair)
{
    lock_take(&handles->lock);
    const struct handle *slot = handles->table ? slot_for(handles->table, key) : NULL;
    const bool found = slot && slot->key != 0;
    if (found)
        *pair = slot->pair;
    lock_drop(&handles->lock);
    return found;
}

/* Moves later entries back over the gap, so that no search stops short of them. */
static void close_gap(struct handle_table *table, size_t gap)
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

bool handles_take(struct handles *handles, uint64_t key, struct block *block)
{
    lock_take(&handles->lock);
    struct handle_table *table = handles->table;
    const struct handle *slot = table ? slot_for(table, key) : NULL;
    const bool found = slot && slot->key != 0;
    if (found) {
        *block = slot->block;
        close_gap(table, (size_t)(slot - table->slots));
        handles->count--;
    }
    lock_drop(&handles->lock);
    return found;
}

void handles_remove(struct handles *handles, uint64_t key)
{
    handles_take(handles, key, &(struct block){0});
}

/* A fork in the middle of close_gap leaves an entry in two slots, of which a search finds one. */
void handles_visit(const struct handles *handles, void (*visit)(struct block block, void *context), void *context)
{
    struct handle_table *table = handles->table;
    for (size_t at = 0; table && at <= table->mask; at++)
        if (table->slots[at].key != 0 && slot_for(table, table->slots[at].key) == &table->slots[at])
            visit(table->slots[at].block, context);
}
