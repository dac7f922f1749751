#include "segment/rss/mapping_rss.h"

#include "base/hash.h"
#include "base/mem.h"
#include "segment/section_cache.h"

static struct account_rss *find_or_add(struct mapping_rss *mapping_rss, uint32_t tag, uint32_t account)
{
    const uint32_t hash = hash_word((uint64_t)hash_word(tag) << 32 | account);
    uint32_t id;
    for (size_t step = 0; id_index_next(&mapping_rss->index, hash, &step, &id);)
        if (mapping_rss->items[id].tag == tag && mapping_rss->items[id].account == account)
            return &mapping_rss->items[id];
    if (!MEM_RESERVE(mapping_rss->items, mapping_rss->capacity, mapping_rss->count + 1) ||
        !id_index_add(&mapping_rss->index, hash, (uint32_t)mapping_rss->count))
        return NULL;
    mapping_rss->items[mapping_rss->count] = (struct account_rss){.tag = tag, .account = account};
    return &mapping_rss->items[mapping_rss->count++];
}

bool mapping_rss_add(struct mapping_rss *mapping_rss, const struct account_rss *account_rss)
{
    if (account_rss->bytes == 0)
        return true;
    struct account_rss *sum = find_or_add(mapping_rss, account_rss->tag, account_rss->account);
    if (!sum)
        return false;
    sum->bytes = bounded(sum->bytes + account_rss->bytes);
    sum->estimate |= account_rss->estimate;
    mapping_rss->bytes = bounded(mapping_rss->bytes + account_rss->bytes);
    return true;
}

void mapping_rss_clear(struct mapping_rss *mapping_rss)
{
    mapping_rss->count = 0;
    mapping_rss->bytes = 0;
    id_index_clear(&mapping_rss->index);
}

void mapping_rss_free(struct mapping_rss *mapping_rss)
{
    mem_free(mapping_rss->items);
    id_index_free(&mapping_rss->index);
}
