#include "base/name_map.h"

#include "base/hash.h"

#include <stdlib.h>
#include <string.h>

/* The name's slot, or the free one where it belongs. The capacity is a power of two, and at most half is in use. */
static struct name_slot *find_slot(const struct name_map *map, const char *name)
{
    size_t at = hash_bytes(name, strlen(name)) & (map->capacity - 1);
    while (map->slots[at].name && strcmp(map->slots[at].name, name) != 0)
        at = (at + 1) & (map->capacity - 1);
    return &map->slots[at];
}

static bool grow(struct name_map *map)
{
    struct name_map larger = {.count = map->count, .capacity = map->capacity ? 2 * map->capacity : 32};
    larger.slots = calloc(larger.capacity, sizeof *larger.slots);
    if (!larger.slots)
        return false;
    for (size_t i = 0; i < map->capacity; i++)
        if (map->slots[i].name)
            *find_slot(&larger, map->slots[i].name) = map->slots[i];
    free(map->slots);
    *map = larger;
    return true;
}

bool name_map_put(struct name_map *map, const char *name, size_t value)
{
    if (2 * map->count >= map->capacity && !grow(map))
        return false;
    struct name_slot *slot = find_slot(map, name);
    if (!slot->name) {
        slot->name = strdup(name);
        if (!slot->name)
            return false;
        map->count++;
    }
    slot->value = value;
    return true;
}

bool name_map_get(const struct name_map *map, const char *name, size_t *value)
{
    if (map->count == 0)
        return false;
    const struct name_slot *slot = find_slot(map, name);
    if (slot->name)
        *value = slot->value;
    return slot->name != NULL;
}

const char *name_map_name(const struct name_map *map, const char *name)
{
    return map->count > 0 ? find_slot(map, name)->name : NULL;
}

void name_map_free(struct name_map *map)
{
    for (size_t i = 0; i < map->capacity; i++)
        free(map->slots[i].name);
    free(map->slots);
    *map = (struct name_map){0};
}
