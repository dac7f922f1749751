#include "base/id_index.h"

#include "base/hash.h"
#include "base/mem.h"

#include <string.h>

static struct id_slot *slot_at(const struct id_index *index, uint32_t hash, size_t step)
{
    return &index->slots[(hash_word(hash) + step) & (index->slot_count - 1)];
}

bool id_index_next(const struct id_index *index, uint32_t hash, size_t *step, uint32_t *id)
{
    while (index->count > 0) {
        const struct id_slot *slot = slot_at(index, hash, (*step)++);
        if (slot->id_plus_one == 0)
            break;
        if (slot->hash == hash) {
            *id = slot->id_plus_one - 1;
            return true;
        }
    }
    return false;
}

static void place(struct id_index *index, struct id_slot slot)
{
    size_t step = 0;
    while (slot_at(index, slot.hash, step)->id_plus_one != 0)
        step++;
    *slot_at(index, slot.hash, step) = slot;
    index->count++;
}

static bool grow(struct id_index *index)
{
    struct id_index grown = {.slot_count = index->slot_count ? 2 * index->slot_count : 256};
    grown.slots = mem_new(grown.slot_count * sizeof *grown.slots);
    if (!grown.slots)
        return false;
    for (size_t i = 0; i < index->slot_count; i++)
        if (index->slots[i].id_plus_one != 0)
            place(&grown, index->slots[i]);
    mem_free(index->slots);
    *index = grown;
    return true;
}

bool id_index_add(struct id_index *index, uint32_t hash, uint32_t id)
{
    if (2 * index->count >= index->slot_count && !grow(index))
        return false;
    place(index, (struct id_slot){.hash = hash, .id_plus_one = id + 1});
    return true;
}

void id_index_clear(struct id_index *index)
{
    if (index->count > 0)
        memset(index->slots, 0, index->slot_count * sizeof *index->slots);
    index->count = 0;
}

void id_index_free(struct id_index *index)
{
    mem_free(index->slots);
    *index = (struct id_index){0};
}
