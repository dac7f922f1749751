#include "segment/heap/account_sums.h"

void account_sums_fill_tags(struct heap_counters *counters, const struct section_copy *accounts)
{
    for (size_t id = 1; id < counters->accounts.count; id++) {
        const struct wire_key *key = section_item(accounts, id);
        const struct account_value *value = &counters->accounts.items[id];
        struct tag_totals *totals = key->kind == WIRE_ACCOUNT_EXTERNAL ? &counters->external : &counters->tags;
        if (key->tag < totals->count && (key->kind == WIRE_ACCOUNT_HEAP || key->kind == WIRE_ACCOUNT_EXTERNAL))
            tag_total_add(&totals->items[key->tag], value->bytes, value->blocks);
    }
}

/* What no name accounts for goes to (other), so that the set adds up to the heap. */
void account_sums_fill_set(struct heap_counters *counters, enum wire_set set, const struct account_values *settled,
                           const struct section_copy *accounts)
{
    struct tag_totals *totals = &counters->sets[set];
    tag_total_add(&totals->items[WIRE_ID_OTHER], counters->heap.bytes, counters->heap.blocks);
    for (size_t id = 1; id < settled->count; id++) {
        const struct wire_key *key = section_item(accounts, id);
        const struct account_value *value = &settled->items[id];
        if (key->names[set] >= totals->count)
            continue;
        tag_total_add(&totals->items[key->names[set]], value->bytes, value->blocks);
        tag_total_add(&totals->items[WIRE_ID_OTHER], -value->bytes, -value->blocks);
    }
}

/* A sum that is UNAVAILABLE stays so. */
static void add_ever(struct tag_total *sum, int64_t allocated, int64_t allocations)
{
    if (sum->allocated != UNAVAILABLE)
        sum->allocated = large_sum(sum->allocated, allocated);
    if (sum->allocations != UNAVAILABLE)
        sum->allocations = large_sum(sum->allocations, allocations);
}

static void begin(struct tag_total *totals, size_t count, bool has_allocated, bool has_allocations)
{
    for (size_t id = 0; id < count; id++) {
        totals[id].allocated = has_allocated ? 0 : UNAVAILABLE;
        totals[id].allocations = has_allocations ? 0 : UNAVAILABLE;
    }
}

/* A name whose blocks were all too brief to make a peak still needs a row for its calls. */
static void add_to_sets(struct heap_counters *counters, const struct wire_key *key, int64_t allocations)
{
    for (size_t set = 0; set < WIRE_SET_COUNT; set++) {
        if (key->names[set] >= counters->sets[set].count)
            continue;
        struct tag_total *total = &counters->sets[set].items[key->names[set]];
        add_ever(total, 0, allocations);
        total->used = true;
    }
}

static void add_accounts(struct heap_counters *counters, const struct section_copy *accounts)
{
    for (size_t id = 1; id < counters->accounts.count && id < accounts->count; id++) {
        const struct wire_key *key = section_item(accounts, id);
        const struct account_value *value = &counters->accounts.items[id];
        const bool exact = key->kind == WIRE_ACCOUNT_HEAP;
        if (key->tag >= counters->tags.count || key->tag == WIRE_ID_OUTSIDE ||
            (!exact && key->kind != WIRE_ACCOUNT_ESTIMATE))
            continue;
        add_ever(&counters->tags.items[key->tag], value->allocated, exact ? value->allocations : 0);
        if (exact && value->allocations > 0)
            add_to_sets(counters, key, value->allocations);
    }
}

void account_sums_add(struct heap_counters *counters, const struct section_copy *accounts,
                      const struct stored_name *tags)
{
    const bool has_allocated = counters->accounts.has_allocated, has_allocations = counters->accounts.has_allocations;
    struct tag_total *totals = counters->tags.items;
    begin(&counters->heap, 1, has_allocated, has_allocations);
    begin(totals, counters->tags.count, has_allocated, has_allocations);
    begin(counters->summaries.items, counters->summaries.count, has_allocated, has_allocations);
    for (size_t set = 0; set < WIRE_SET_COUNT; set++)
        begin(counters->sets[set].items, counters->sets[set].count, false, has_allocations);

    add_accounts(counters, accounts);
    for (size_t id = 0; id < counters->tags.count; id++) {
        add_ever(&counters->summaries.items[tags[id].summary], totals[id].allocated, totals[id].allocations);
        add_ever(&counters->heap, totals[id].allocated, totals[id].allocations);
    }
    for (size_t id = counters->tags.count; id-- > 0;)
        if (tags[id].parent != 0)
            add_ever(&totals[tags[id].parent], totals[id].allocated, totals[id].allocations);
}
