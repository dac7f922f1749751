#include "segment/rss/unused.h"

#include "segment/heap/pending.h"

#include <string.h>

/* NULL unless it is an account of heap blocks, paused or not. */
static const struct wire_key *heap_key(const struct section_cache *sections, uint32_t id)
{
    const struct section_copy *accounts = &sections->copies[WIRE_ACCOUNTS];
    const struct wire_account *account = id < accounts->count ? section_item(accounts, id) : NULL;
    return account && account->key.kind == WIRE_ACCOUNT_HEAP ? &account->key : NULL;
}

static int64_t bounded_sum(int64_t sum, int64_t term)
{
    return bounded_signed(sum + bounded_signed(term));
}

static void count(struct heap_counts *counts, const struct wire_key *key, int64_t bytes)
{
    if (key && key->tag == WIRE_ID_OUTSIDE)
        counts->paused = bounded_sum(counts->paused, bytes);
    else if (key && key->is_pool)
        counts->pooled = bounded_sum(counts->pooled == UNAVAILABLE ? 0 : counts->pooled, bytes);
}

struct heap_counts unused_count(const struct section_cache *sections, int64_t heap)
{
    const struct section_copy *accounts = &sections->copies[WIRE_ACCOUNTS];
    struct heap_counts counts = {.heap = heap, .pooled = UNAVAILABLE};
    for (uint32_t id = 1; id < accounts->count; id++)
        count(&counts, heap_key(sections, id), ((const struct wire_account *)section_item(accounts, id))->bytes);
    for (struct pending pending = {0}; pending_next(&pending, sections);)
        count(&counts, heap_key(sections, pending.account), pending.bytes);
    return counts;
}

/* Returns the counts less their untouched bytes. */
static struct heap_counts place_untouched(struct untouched *untouched, const struct section_cache *sections,
                                          struct heap_counts resident)
{
    for (size_t i = 0; i < untouched->count; i++) {
        struct untouched_account *entry = &untouched->items[i];
        const struct wire_key *key = heap_key(sections, entry->account);
        entry->tag = key ? key->tag : WIRE_ID_OUTSIDE;
        if (key)
            memcpy(entry->names, key->names, sizeof entry->names);
        count(&resident, key, -entry->bytes);
    }
    return resident;
}

void unused_explain(struct rss_reading *reading, const struct section_cache *sections, const struct heap_counts *counts)
{
    struct rss_metric *metrics = reading->metrics;
    metrics[METRIC_UNUSED].bytes = metrics[METRIC_ALLOCATOR].bytes - counts->heap;
    if (metrics[METRIC_LISTED].bytes == UNAVAILABLE)
        return;
    const struct heap_counts resident = place_untouched(&reading->untouched, sections, *counts);
    metrics[METRIC_UNTOUCHED].bytes = untouched_sum(&reading->untouched);
    if (resident.pooled == UNAVAILABLE)
        metrics[METRIC_PAUSED].bytes = bounded(resident.paused);
    else
        metrics[METRIC_POOL_SPARE].bytes =
            bounded(resident.paused) + metrics[METRIC_ARENAS].bytes - bounded(resident.pooled);
    metrics[METRIC_FREE].bytes = unused_free_bytes(reading, metrics[METRIC_UNUSED].bytes);
}

int64_t unused_free_bytes(const struct rss_reading *reading, int64_t unused)
{
    const struct rss_metric *metrics = reading->metrics;
    const int64_t untouched = metrics[METRIC_UNTOUCHED].bytes, spare = metrics[METRIC_POOL_SPARE].bytes;
    if (unused == UNAVAILABLE || untouched == UNAVAILABLE)
        return UNAVAILABLE;
    return unused + untouched - (spare == UNAVAILABLE ? bounded(metrics[METRIC_PAUSED].bytes) : spare);
}
