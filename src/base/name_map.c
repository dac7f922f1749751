#include "base/name_map.h"

#include "base/hash.h"
#include "base/mem.h"

#include <string.h>

/* The map's count if the name is not there. */
static size_t find(const struct name_map *map, const char *name, uint32_t hash)
{
    uint32_t number;
    for (size_t step = 0; id_index_next(&map->index, hash, &step, &number);)
        if (strcmp(map->entries[number].name, name) == 0)
            return number;
    return map->count;
}

bool name_map_number(struct name_map *map, const char *name, size_t *number)
{
    const size_t length = strlen(name);
    const uint32_t hash = hash_bytes(name, length);
    const size_t found = find(map, name, hash);
    if (found == map->count) {
        const char *copy = string_arena_keep(&map->texts, name, length);
        if (!copy || !MEM_RESERVE(map->entries, map->capacity, found + 1) ||
            !id_index_add(&map->index, hash, (uint32_t)found))
            return false;
        map->entries[map->count++].name = copy;
    }
    *number = found;
    return true;
}

bool name_map_put(struct name_map *map, const char *name, size_t value)
{
    size_t number;
    if (!name_map_number(map, name, &number))
        return false;
    map->entries[number].value = value;
    return true;
}

bool name_map_get(const struct name_map *map, const char *name, size_t *value)
{
    const size_t found = map->count > 0 ? find(map, name, hash_bytes(name, strlen(name))) : 0;
    if (found < map->count)
        *value = map->entries[found].value;
    return found < map->count;
}

void name_map_free(struct name_map *map)
{
    mem_free(map->entries);
    id_index_free(&map->index);
    string_arena_free(map->texts);
    *map = (struct name_map){0};
}
