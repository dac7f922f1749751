/* Demands by their keys, in bounded memory. When it is full it drops the oldest finished demands, then artifacts that
 * nothing has asked for, and only then unfinished demands. A zeroed store is empty. One thread at a time. */
#ifndef ASSETS_DEMAND_STORE_H
#define ASSETS_DEMAND_STORE_H

#include "assets/demand.h"
#include "base/id_index.h"

enum { DEMAND_STORE_BYTES = 48 << 20 };

struct demand_store {
    struct demand_list list; /* the owner sets its warnings */

    const struct demand **items;
    size_t capacity, bytes;
    struct id_index by_key;     /* has stale entries, so each hit is checked */
    struct id_index dropped[2]; /* two generations of dropped keys, the newer first */
};

const struct demand *demand_store_find(const struct demand_store *store, uint64_t key);

/* Keeps a copy, which replaces any demand with the same key. */
void demand_store_put(struct demand_store *store, const struct demand *demand);
void demand_store_remove(struct demand_store *store, uint64_t key);

/* Whether a key was dropped. The store remembers at least the last 250,000 such keys. */
enum demand_fate { FATE_UNKNOWN, FATE_DROPPED_FINISHED, FATE_DROPPED_UNFINISHED };
enum demand_fate demand_store_fate(const struct demand_store *store, uint64_t key);

void demand_store_free(struct demand_store *store);

#endif
