/* The records of one family of live blocks. Nearly all are in shadow memory. The rest are in hash tables, under a lock:
 * a sampled block, whose cell only says so, and one that shadow memory cannot hold. Any thread. Zeroed, it is empty. */
#ifndef TRACKER_HEAP_BLOCK_TABLE_H
#define TRACKER_HEAP_BLOCK_TABLE_H

#include "tracker/heap/locked_map.h"

enum { STORE_TABLES = 8 };

struct store {
    struct map map;
    bool opaque; /* its addresses are mere handles */
    struct handles tables[STORE_TABLES];
};

/* As in map.h. */
bool store_take_stale(struct store *store, uint64_t address, uint64_t size, struct block *stale);
bool store_put(struct store *store, uint64_t address, struct block block);
bool store_take(struct store *store, uint64_t address, struct block *block);
void store_visit(const struct store *store, void (*visit)(struct block block, void *context), void *context);

void store_after_fork(struct store *store);

#endif
