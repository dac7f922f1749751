/* A hash table from names to numbers. It keeps its own copy of each name. A zeroed map is empty. One thread at a time.
 */
#ifndef BASE_NAME_MAP_H
#define BASE_NAME_MAP_H

#include <stdbool.h>
#include <stddef.h>

struct name_slot {
    char *name; /* NULL in a free slot */
    size_t value;
};

struct name_map {
    struct name_slot *slots;
    size_t count, capacity;
};

/* Adds the name or replaces its value. Fails only when out of memory. */
bool name_map_put(struct name_map *map, const char *name, size_t value);
bool name_map_get(const struct name_map *map, const char *name, size_t *value);

/* The map's own copy of a name, which lasts until the map is freed; or NULL. */
const char *name_map_name(const struct name_map *map, const char *name);

/* Leaves it empty and usable. */
void name_map_free(struct name_map *map);

#endif
