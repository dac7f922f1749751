#include "frames/activity/tally.h"

#include "base/bounds.h"
#include "base/hash.h"
#include "base/order.h"
#include "base/xalloc.h"

#include <stdlib.h>

static uint32_t hash_of(struct tally_key key)
{
    return hash_word((uint64_t)key.stack ^ (uint64_t)key.kind << 28 ^ (uint64_t)key.thread << 44);
}

static struct tally_item *find(const struct tally *tally, struct tally_key key)
{
    uint32_t id;
    for (size_t step = 0; id_index_next(&tally->index, hash_of(key), &step, &id);) {
        struct tally_item *item = &tally->items[id];
        if (item->key.thread == key.thread && item->key.kind == key.kind && item->key.stack == key.stack)
            return item;
    }
    return NULL;
}

void tally_add(struct tally *tally, struct tally_key key, int64_t amount)
{
    if (amount <= 0)
        return;
    struct tally_item *item = find(tally, key);
    if (!item) {
        XRESERVE(tally->items, tally->capacity, tally->count + 1);
        id_index_add(&tally->index, hash_of(key), (uint32_t)tally->count);
        item = &tally->items[tally->count++];
        *item = (struct tally_item){.key = key};
    }
    item->amount = bounded(item->amount + bounded(amount));
}

void tally_add_items(struct tally *tally, const struct tally_item *items, size_t count)
{
    for (size_t i = 0; i < count; i++)
        tally_add(tally, items[i].key, items[i].amount);
}

int64_t tally_get(const struct tally *tally, struct tally_key key)
{
    const struct tally_item *item = find(tally, key);
    return item ? item->amount : 0;
}

static int largest_first(const void *a, const void *b)
{
    const struct tally_item *first = a, *second = b;
    return first->amount != second->amount ? COMPARE(second->amount, first->amount)
                                           : COMPARE(first->key.stack, second->key.stack);
}

void tally_sort(struct tally *tally)
{
    if (tally->count > 0)
        qsort(tally->items, tally->count, sizeof *tally->items, largest_first);
    id_index_clear(&tally->index);
    for (uint32_t id = 0; id < tally->count; id++)
        id_index_add(&tally->index, hash_of(tally->items[id].key), id);
}

void tally_clear(struct tally *tally)
{
    tally->count = 0;
    id_index_clear(&tally->index);
}

void tally_free(struct tally *tally)
{
    free(tally->items);
    id_index_free(&tally->index);
    *tally = (struct tally){0};
}
