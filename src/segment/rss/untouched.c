#include "segment/rss/untouched.h"

#include "base/hash.h"
#include "base/mem.h"

static struct untouched_account *find(const struct untouched *untouched, uint32_t account)
{
    uint32_t id;
    for (size_t step = 0; id_index_next(&untouched->index, hash_word(account), &step, &id);)
        if (untouched->items[id].account == account)
            return &untouched->items[id];
    return NULL;
}

bool untouched_add(struct untouched *untouched, const struct untouched_account *entry)
{
    if (entry->account == 0 || entry->bytes <= 0)
        return true;
    struct untouched_account *known = find(untouched, entry->account);
    if (known) {
        known->bytes = bounded(known->bytes + entry->bytes);
        return true;
    }
    if (!MEM_RESERVE(untouched->items, untouched->capacity, untouched->count + 1) ||
        !id_index_add(&untouched->index, hash_word(entry->account), (uint32_t)untouched->count))
        return false;
    untouched->items[untouched->count++] = *entry;
    return true;
}

bool untouched_copy(struct untouched *to, const struct untouched *from)
{
    untouched_clear(to);
    for (size_t i = 0; i < from->count; i++)
        if (!untouched_add(to, &from->items[i]))
            return false;
    return true;
}

int64_t untouched_sum(const struct untouched *untouched)
{
    int64_t sum = 0;
    for (size_t i = 0; i < untouched->count; i++)
        if (untouched->items[i].tag != WIRE_ID_OUTSIDE)
            sum = bounded(sum + untouched->items[i].bytes);
    return sum;
}

static void add_listed(struct untouched *untouched, uint32_t account, int64_t size)
{
    struct untouched_account *entry = find(untouched, account);
    if (entry)
        entry->listed = bounded(entry->listed + size);
}

void untouched_hold_to(struct untouched *untouched, const struct section_copy *listed)
{
    for (size_t i = 0; i < untouched->count; i++)
        untouched->items[i].listed = 0;
    for (size_t i = 0; untouched->count > 0 && i < listed->count; i++) {
        const struct wire_listed_block *block = section_item(listed, i);
        add_listed(untouched, block->account, listed_block_size(block));
        add_listed(untouched, block->estimate, listed_block_size(block));
    }
    for (size_t i = 0; i < untouched->count; i++)
        untouched->items[i].bytes = smaller(untouched->items[i].bytes, untouched->items[i].listed);
}

int64_t listed_blocks_size(const struct section_copy *listed)
{
    int64_t sum = 0;
    for (size_t i = 0; i < listed->count; i++)
        sum = bounded(sum + listed_block_size(section_item(listed, i)));
    return sum;
}

void untouched_clear(struct untouched *untouched)
{
    untouched->count = 0;
    id_index_clear(&untouched->index);
}

void untouched_free(struct untouched *untouched)
{
    mem_free(untouched->items);
    id_index_free(&untouched->index);
}
