/* Names with a number each, in the order in which they came. A zeroed map is empty. One thread at a time. */
#ifndef BASE_NAME_MAP_H
#define BASE_NAME_MAP_H

#include "base/id_index.h"
#include "base/string_arena.h"

struct name_entry {
    const char *name; /* the map's own copy, which lasts until the map is freed */
    size_t value;
};

struct name_map {
    struct name_entry *entries;
    size_t count, capacity;
    struct id_index index;
    struct string_arena *texts;
};

/* Gives the name's place among the entries, and appends a name that is new. Like name_map_put, it fails only when out
 * of memory, and the entries are then as they were. */
bool name_map_number(struct name_map *map, const char *name, size_t *number);

/* Adds the name or replaces its value. */
bool name_map_put(struct name_map *map, const char *name, size_t value);
bool name_map_get(const struct name_map *map, const char *name, size_t *value);

static inline const char *name_map_name(const struct name_map *map, size_t number)
{
    return map->entries[number].name;
}

/* Leaves it empty and usable. */
void name_map_free(struct name_map *map);

#endif
