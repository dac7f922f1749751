/* A hash table of blocks, or else of pairs of numbers, by any key but 0. Any thread, under a lock. Zeroed, it is empty.
 */
#ifndef TRACKER_HEAP_LOCKED_MAP_H
#define TRACKER_HEAP_LOCKED_MAP_H

#include "tracker/heap/shadow.h"
#include "tracker/os/lock.h"

struct locked_map {
    struct lock lock;
    struct locked_map_table *_Atomic table;
    size_t count;
};

/* It replaces a block that has that key. Fails when the table cannot grow. */
bool locked_map_put(struct locked_map *map, uint64_t key, struct block block);
bool locked_map_take(struct locked_map *map, uint64_t key, struct block *block);

struct pair {
    int64_t first, second;
};

bool locked_map_put_pair(struct locked_map *map, uint64_t key, struct pair pair);
bool locked_map_find_pair(struct locked_map *map, uint64_t key, struct pair *pair);
void locked_map_remove(struct locked_map *map, uint64_t key);
void locked_map_clear(struct locked_map *map);

/* No other thread may use the table meanwhile. */
void locked_map_visit(const struct locked_map *map, block_visitor *visit, void *context);

#endif
