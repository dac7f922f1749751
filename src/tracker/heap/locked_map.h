/* A hash table of blocks, or else of pairs of numbers, by any key but 0. Any thread, under a lock. Zeroed, it is empty.
 */
#ifndef TRACKER_HEAP_LOCKED_MAP_H
#define TRACKER_HEAP_LOCKED_MAP_H

#include "tracker/heap/shadow.h"
#include "tracker/os/lock.h"

struct handles {
    struct lock lock;
    struct handle_table *_Atomic table;
    size_t count;
};

/* It replaces a block that has that key. Fails when the table cannot grow. */
bool handles_put(struct handles *handles, uint64_t key, struct block block);
bool handles_take(struct handles *handles, uint64_t key, struct block *block);

struct pair {
    int64_t first, second;
};

bool handles_put_pair(struct handles *handles, uint64_t key, struct pair pair);
bool handles_find_pair(struct handles *handles, uint64_t key, struct pair *pair);
void handles_remove(struct handles *handles, uint64_t key);

/* No other thread may use the table meanwhile. */
void handles_visit(const struct handles *handles, void (*visit)(struct block block, void *context), void *context);

#endif
