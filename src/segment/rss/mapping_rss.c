#include "segment/rss/mapping_rss.h"

#include "base/hash.h"
#include "base/mem.h"
#include "segment/section_cache.h"

static struct holding *find_or_add(struct holdings *holdings, uint32_t tag, uint32_t account)
{
    const uint32_t hash = hash_word((uint64_t)hash_word(tag) << 32 | account);
    uint32_t id;
    for (size_t step = 0; id_index_next(&holdings->index, hash, &step, &id);)
        if (holdings->items[id].tag == tag && holdings->items[id].account == account)
            return &holdings->items[id];
    if (!MEM_RESERVE(holdings->items, holdings->capacity, holdings->count + 1) ||
        !id_index_add(&holdings->index, hash, (uint32_t)holdings->count))
        return NULL;
    holdings->items[holdings->count] = (struct holding){.tag = tag, .account = account};
    return &holdings->items[holdings->count++];
}

bool holdings_add(struct holdings *holdings, const struct holding *holding)
{
    if (holding->bytes == 0)
        return true;
    struct holding *sum = find_or_add(holdings, holding->tag, holding->account);
    if (!sum)
        return false;
    sum->bytes = bounded(sum->bytes + holding->bytes);
    sum->estimate |= holding->estimate;
    holdings->bytes = bounded(holdings->bytes + holding->bytes);
    return true;
}

void holdings_clear(struct holdings *holdings)
{
    holdings->count = 0;
    holdings->bytes = 0;
    id_index_clear(&holdings->index);
}

void holdings_free(struct holdings *holdings)
{
    mem_free(holdings->items);
    id_index_free(&holdings->index);
}
