#include "assets/demand_store.h"

#include "base/hash.h"
#include "base/order.h"
#include "base/xalloc.h"

#include <stdlib.h>

enum { REMEMBERED = 250000, SPARE_STALE_ENTRIES = 1024 };

static bool find_place(const struct demand_store *store, uint64_t key, uint32_t *place)
{
    for (size_t step = 0; id_index_next(&store->by_key, hash_word(key), &step, place);)
        if (*place < store->list.count && store->items[*place]->key == key)
            return true;
    return false;
}

const struct demand *demand_store_find(const struct demand_store *store, uint64_t key)
{
    uint32_t place;
    return find_place(store, key, &place) ? store->items[place] : NULL;
}

static void index_place(struct demand_store *store, size_t place)
{
    id_index_add(&store->by_key, hash_word(store->items[place]->key), (uint32_t)place);
}

static void index_anew(struct demand_store *store)
{
    id_index_clear(&store->by_key);
    for (size_t place = 0; place < store->list.count; place++)
        index_place(store, place);
}

static void release(struct demand_store *store, const struct demand *demand)
{
    store->bytes -= demand_size(demand);
    free((void *)demand);
}

/* What the index keeps of a dropped key. With the hash, that identifies 62 bits of the key. */
static uint32_t tombstone(uint64_t key, bool finished)
{
    return (uint32_t)key << 2 >> 1 | finished;
}

enum demand_fate demand_store_fate(const struct demand_store *store, uint64_t key)
{
    enum demand_fate fate = FATE_UNKNOWN;
    uint32_t found;
    for (size_t age = 0; age < COUNT_OF(store->dropped); age++) {
        for (size_t step = 0; id_index_next(&store->dropped[age], hash_word(key), &step, &found);) {
            if (found == tombstone(key, true))
                return FATE_DROPPED_FINISHED;
            if (found == tombstone(key, false))
                fate = FATE_DROPPED_UNFINISHED;
        }
    }
    return fate;
}

static int priority_of(const struct demand *demand)
{
    return demand_is_finished(demand) ? 0 : demand_is_idle_artifact(demand) ? 1 : 2;
}

static void drop(struct demand_store *store, const struct demand *demand)
{
    if (store->dropped[0].count == REMEMBERED) {
        id_index_free(&store->dropped[1]);
        store->dropped[1] = store->dropped[0];
        store->dropped[0] = (struct id_index){0};
    }
    ++*(priority_of(demand) < 2 ? &store->list.dropped_finished : &store->list.dropped_unfinished);
    id_index_add(&store->dropped[0], hash_word(demand->key), tombstone(demand->key, demand_is_finished(demand)));
    release(store, demand);
}

static int compare_priority(const void *left, const void *right)
{
    const struct demand *a = *(const struct demand *const *)left, *b = *(const struct demand *const *)right;
    if (priority_of(a) != priority_of(b))
        return priority_of(b) - priority_of(a);
    return COMPARE(b->changed, a->changed);
}

/* Drops many demands at once, so that sorting is rare, but fewer once only unfinished demands are left. */
static void make_room(struct demand_store *store)
{
    qsort(store->items, store->list.count, sizeof *store->items, compare_priority);
    for (; store->list.count > 0; store->list.count--) {
        const struct demand *least = store->items[store->list.count - 1];
        if (store->bytes <= (size_t)DEMAND_STORE_BYTES / 16 * (priority_of(least) == 0 ? 12 : 15))
            break;
        drop(store, least);
    }
    index_anew(store);
}

void demand_store_put(struct demand_store *store, const struct demand *demand)
{
    const struct demand *copy = demand_copy(demand);
    uint32_t place;
    if (find_place(store, copy->key, &place)) {
        release(store, store->items[place]);
        store->items[place] = copy;
    } else {
        XRESERVE(store->items, store->capacity, store->list.count + 1);
        store->list.items = store->items;
        store->items[store->list.count] = copy;
        index_place(store, store->list.count++);
    }
    store->bytes += demand_size(copy);
    store->list.version++;
    if (store->bytes > DEMAND_STORE_BYTES)
        make_room(store);
}

void demand_store_remove(struct demand_store *store, uint64_t key)
{
    uint32_t place;
    if (!find_place(store, key, &place))
        return;
    release(store, store->items[place]);
    store->items[place] = store->items[--store->list.count];
    store->list.version++;
    if (store->by_key.count > 2 * store->list.count + SPARE_STALE_ENTRIES)
        index_anew(store);
    else if (place < store->list.count)
        index_place(store, place);
}

void demand_store_free(struct demand_store *store)
{
    for (size_t i = 0; i < store->list.count; i++)
        free((void *)store->items[i]);
    free(store->items);
    id_index_free(&store->by_key);
    id_index_free(&store->dropped[0]);
    id_index_free(&store->dropped[1]);
    *store = (struct demand_store){0};
}
