#include "segment/heap/site_totals.h"

#include "base/hash.h"
#include "base/mem.h"

#include <stdlib.h>
#include <string.h>

#define NO_SITE_TOTAL UINT32_MAX

/* So much can move between a few threads' deltas and their accounts while those are copied. */
#define SMALL_SKEW (INT64_C(4) * WIRE_PENDING_LIMIT)

/* One account's values. */
struct account_totals {
    uint32_t site_total; /* NO_SITE_TOTAL if it counts nowhere */
    uint32_t tag, site;
    uint8_t kind; /* an enum usage_kind */
    uint8_t size_class;
    bool estimate;
    int64_t bytes, blocks, reserved, allocations, untouched;
    int64_t bytes_read, change; /* as read, skew included; and the change since the last update */
};

/* The bytes ever allocated at one call site. */
struct allocated_ever {
    int64_t now, before;
};

void site_amount_add(struct site_amount *sum, const struct site_amount *term)
{
    const bool known = sum->bytes != UNAVAILABLE && term->bytes != UNAVAILABLE;
    sum->bytes = known ? bounded(sum->bytes + term->bytes) : UNAVAILABLE;
    sum->blocks = bounded(sum->blocks + term->blocks);
    sum->reserved = bounded(sum->reserved + term->reserved);
    sum->allocated = large_sum(sum->allocated, term->allocated);
    sum->allocations = large_sum(sum->allocations, term->allocations);
    sum->untouched = bounded(sum->untouched + term->untouched);
    sum->variance = large_sum(sum->variance, term->variance);
    sum->estimate |= term->estimate;
}

static bool find_site_total(struct site_totals *site_totals, const struct site_total_key *key, uint32_t *id)
{
    const uint64_t code = hash_word((uint64_t)key->site << 32 | key->stack);
    const uint32_t hash = hash_word(code << 32 | hash_word((uint64_t)key->tag << 32 | key->thread)) + key->kind;
    for (size_t step = 0; id_index_next(&site_totals->index, hash, &step, id);)
        if (memcmp(&site_totals->items[*id].key, key, sizeof *key) == 0)
            return true;
    *id = (uint32_t)site_totals->count;
    if (!MEM_RESERVE(site_totals->items, site_totals->capacity, site_totals->count + 1) ||
        !id_index_add(&site_totals->index, hash, *id))
        return false;
    site_totals->items[site_totals->count++] = (struct site_total){.key = *key};
    return true;
}

static bool usage_kind_of(uint32_t account_kind, enum usage_kind *kind)
{
    *kind = account_kind == WIRE_ACCOUNT_MAPPING    ? USAGE_MAPPING
            : account_kind == WIRE_ACCOUNT_EXTERNAL ? USAGE_EXTERNAL
            : account_kind == WIRE_ACCOUNT_ESTIMATE ? USAGE_ESTIMATE
                                                    : USAGE_HEAP;
    return *kind != USAGE_HEAP || account_kind == WIRE_ACCOUNT_HEAP;
}

static bool init_account(struct site_totals *site_totals, const struct site_total_sources *from,
                         const struct wire_key *account, struct account_totals *totals, struct error *error)
{
    struct site_total_key key = {.tag = account->tag,
                                 .site = account->site,
                                 .stack = account->stack,
                                 .thread = account->thread == WIRE_ID_UNTAGGED ? WIRE_ID_OUTSIDE : account->thread};
    if (!usage_kind_of(account->kind, &key.kind) || key.tag == WIRE_ID_OUTSIDE ||
        (key.kind == USAGE_EXTERNAL && key.site == 0))
        return true;
    if (key.tag >= from->names->tags.count || key.site >= from->code->site_count ||
        key.stack >= from->code->stack_count ||
        (key.thread >= WIRE_ID_FIRST && key.thread >= from->names->threads.count) ||
        account->size_class >= SIZE_CLASS_COUNT ||
        (account->size_class > 0 && account->size_class < WIRE_LOWEST_SIZE_CLASS))
        return section_cache_damaged(error, "an account names something that does not exist");
    *totals = (struct account_totals){
        .tag = key.tag, .site = key.site, .kind = (uint8_t)key.kind, .size_class = (uint8_t)account->size_class};
    return find_site_total(site_totals, &key, &totals->site_total) || section_cache_out_of_memory(error);
}

/* The tags were copied before the accounts. An account of a newer tag, and all after it, can wait for the next time. */
static bool is_too_new(const struct site_total_sources *from, const struct wire_key *account)
{
    struct error ignored;
    uint32_t tags_by_now;
    return account->tag >= from->names->tags.count &&
           section_cache_count(from->sections, WIRE_TAGS, &tags_by_now, &ignored) && account->tag < tags_by_now;
}

static bool has_kind(const struct account_totals *totals, enum usage_kind kind)
{
    return totals->site_total != NO_SITE_TOTAL && totals->kind == kind;
}

static bool add_new_accounts(struct site_totals *site_totals, const struct site_total_sources *from,
                             struct error *error)
{
    const struct section_copy *accounts = &from->sections->copies[WIRE_ACCOUNTS];
    if (accounts->count < site_totals->account_count)
        return section_cache_damaged(error, "a count went down");
    if (!MEM_RESERVE(site_totals->accounts, site_totals->account_capacity, accounts->count))
        return section_cache_out_of_memory(error);
    const size_t count = (size_t)smaller(accounts->count, (int64_t)from->counters->accounts.count);
    for (; site_totals->account_count < count; site_totals->account_count++) {
        const struct wire_account *account = section_item(accounts, site_totals->account_count);
        struct account_totals *totals = &site_totals->accounts[site_totals->account_count];
        if (is_too_new(from, &account->key))
            break;
        *totals = (struct account_totals){.site_total = NO_SITE_TOTAL};
        if (site_totals->account_count > 0 && !init_account(site_totals, from, &account->key, totals, error))
            return false;
        if (has_kind(totals, USAGE_HEAP) && from->sections->opened.version > 1 && account->function != 0)
            site_totals->items[totals->site_total].function_gauge = account->function;
    }
    return true;
}

static void read_counters(struct site_totals *site_totals, const struct account_values *values)
{
    for (size_t id = 0; id < site_totals->account_count; id++) {
        struct account_totals *totals = &site_totals->accounts[id];
        const struct account_value value = account_values_at(values, id);
        totals->bytes = totals->blocks = totals->reserved = totals->allocations = totals->untouched = 0;
        totals->estimate = false;
        if (totals->site_total == NO_SITE_TOTAL || totals->kind == USAGE_MAPPING)
            continue;
        totals->bytes = value.bytes;
        totals->blocks = value.blocks;
        if (totals->kind == USAGE_EXTERNAL)
            continue;
        totals->allocations = value.allocations;
        struct site_amount *amount = &site_totals->items[totals->site_total].amount;
        amount->allocated = large_sum(amount->allocated, value.allocated);
        amount->variance = large_sum(amount->variance, value.variance);
        struct allocated_ever *allocated_ever = &site_totals->allocated_ever[totals->site];
        allocated_ever->now = large_sum(allocated_ever->now, value.allocated);
    }
}

/* A large block may have gone and come back since the last time, but the bytes ever allocated at its site show that. */
static int64_t activity(const struct site_totals *site_totals, const struct account_totals *totals)
{
    const struct allocated_ever *allocated_ever = &site_totals->allocated_ever[totals->site];
    return larger(llabs(totals->change), allocated_ever->now - allocated_ever->before);
}

/* Above 0 where most of what its site ever allocated has been freed. */
static int64_t churn(const struct site_totals *site_totals, const struct account_totals *totals)
{
    return larger(site_totals->allocated_ever[totals->site].now - 2 * totals->bytes, 0);
}

/* Nothing moves while a thread is stopped in mid-change, and then only the past can tell. */
static bool is_busier(const struct site_totals *site_totals, const struct account_totals *a,
                      const struct account_totals *b)
{
    int64_t difference = activity(site_totals, a) - activity(site_totals, b);
    if (difference == 0 && a->site != b->site)
        difference = churn(site_totals, a) - churn(site_totals, b);
    return difference != 0 ? difference > 0 : a->bytes > b->bytes;
}

static void count_by_tag(struct site_totals *site_totals)
{
    for (uint32_t id = 0; id < site_totals->account_count; id++) {
        struct account_totals *totals = &site_totals->accounts[id];
        totals->change = totals->bytes - totals->bytes_read;
        totals->bytes_read = totals->bytes;
        totals->bytes = bounded(totals->bytes);
        totals->blocks = bounded(totals->blocks);
        if (!has_kind(totals, USAGE_HEAP))
            continue;
        struct remainder *tag = &site_totals->remainders[totals->tag];
        totals->bytes = smaller(totals->bytes, LARGEST_VALUE - tag->counted.bytes);
        totals->blocks = smaller(totals->blocks, LARGEST_VALUE - tag->counted.blocks);
        tag->counted.bytes += totals->bytes;
        tag->counted.blocks += totals->blocks;
        if (!tag->busiest || is_busier(site_totals, totals, &site_totals->accounts[tag->busiest]))
            tag->busiest = id;
    }
}

/* Each remainder becomes its tag's own values less those of its accounts, which may be negative. */
static void find_skews(struct site_totals *site_totals, const struct site_total_sources *from)
{
    for (size_t id = 0; id < from->counters->tags.count; id++) {
        const struct tag_total *total = &from->counters->tags.items[id];
        const uint32_t parent = from->names->tags.items[id].parent;
        struct remainder *tag = &site_totals->remainders[id];
        tag->heap.bytes = total->bytes - tag->counted.bytes;
        tag->heap.blocks = total->blocks - tag->counted.blocks;
        if (parent != 0) {
            site_totals->remainders[parent].heap.bytes -= total->bytes;
            site_totals->remainders[parent].heap.blocks -= total->blocks;
        }
    }
}

/* Moves as much of the skew into the value as leaves that at zero or above, and no more than `most`. */
static void absorb_skew(int64_t *value, int64_t *skew, int64_t most)
{
    const int64_t moved = smaller(larger(*skew, -*value), most);
    *value += moved;
    *skew -= moved;
}

static void remove_excess(struct site_totals *site_totals, bool from_busy_accounts)
{
    for (size_t id = 0; id < site_totals->account_count; id++) {
        struct account_totals *totals = &site_totals->accounts[id];
        if (has_kind(totals, USAGE_HEAP) &&
            (activity(site_totals, totals) > 0 || churn(site_totals, totals) > 0) == from_busy_accounts) {
            absorb_skew(&totals->bytes, &site_totals->remainders[totals->tag].heap.bytes, 0);
            absorb_skew(&totals->blocks, &site_totals->remainders[totals->tag].heap.blocks, 0);
        }
    }
}

/* The tags were copied a moment before the accounts, and are the better values. What happened in between most likely
 * happened in the busiest account. */
static void remove_skews(struct site_totals *site_totals, size_t tag_count)
{
    bool excess = false;
    for (struct remainder *tag = site_totals->remainders; tag < site_totals->remainders + tag_count; tag++) {
        struct account_totals *busiest = tag->busiest ? &site_totals->accounts[tag->busiest] : NULL;
        if (busiest && tag->heap.bytes <= SMALL_SKEW + larger(-busiest->change, 0)) {
            absorb_skew(&busiest->bytes, &tag->heap.bytes, LARGEST_VALUE);
            absorb_skew(&busiest->blocks, &tag->heap.blocks, LARGEST_VALUE);
        }
        excess |= tag->heap.bytes < 0 || tag->heap.blocks < 0;
    }
    if (excess) {
        remove_excess(site_totals, true);
        remove_excess(site_totals, false);
    }
}

/* NULL where the caller is not known. A range that was copied in mid-change may name another tag's account. */
static struct account_totals *mapping_totals(struct site_totals *site_totals, uint32_t tag, uint32_t account)
{
    struct account_totals *totals = account < site_totals->account_count ? &site_totals->accounts[account] : NULL;
    return totals && has_kind(totals, USAGE_MAPPING) && totals->tag == tag ? totals : NULL;
}

static void add_ranges(struct site_totals *site_totals, const struct owned_ranges *ranges, int64_t unless_measured)
{
    for (size_t i = 0; i < ranges->count; i++) {
        const struct owned_range *range = &ranges->items[i];
        if (range->owner < OWNER_FIRST_TAG)
            continue;
        const uint32_t tag = range->owner - OWNER_FIRST_TAG;
        const struct site_amount mapping = {
            .bytes = unless_measured, .blocks = 1, .reserved = (int64_t)(range->end - range->start)};
        struct account_totals *totals = mapping_totals(site_totals, tag, range->account);
        if (totals) {
            totals->bytes = mapping.bytes;
            totals->blocks++;
            totals->reserved = bounded(totals->reserved + mapping.reserved);
        } else {
            site_amount_add(&site_totals->remainders[tag].mappings, &mapping);
        }
    }
}

static void add_mapping_rss(struct site_totals *site_totals, const struct mapping_rss *mapping_rss)
{
    for (size_t i = 0; i < mapping_rss->count; i++) {
        const struct account_rss *account_rss = &mapping_rss->items[i];
        struct account_totals *totals = mapping_totals(site_totals, account_rss->tag, account_rss->account);
        struct site_amount *rest = &site_totals->remainders[account_rss->tag].mappings;
        int64_t *bytes = totals ? &totals->bytes : &rest->bytes;
        *bytes = bounded(bounded(*bytes) + account_rss->bytes);
        *(totals ? &totals->estimate : &rest->estimate) |= account_rss->estimate;
    }
}

static void add_untouched(struct site_totals *site_totals, const struct untouched *untouched)
{
    for (size_t i = 0; i < untouched->count; i++) {
        const struct untouched_account *entry = &untouched->items[i];
        struct account_totals *totals =
            entry->account < site_totals->account_count ? &site_totals->accounts[entry->account] : NULL;
        if (totals && totals->kind != USAGE_MAPPING)
            totals->untouched = smaller(entry->bytes, totals->bytes);
    }
}

static void merge_accounts(struct site_totals *site_totals)
{
    for (size_t id = 0; id < site_totals->account_count; id++) {
        const struct account_totals *totals = &site_totals->accounts[id];
        if (totals->site_total == NO_SITE_TOTAL)
            continue;
        const struct site_amount amount = {.bytes = totals->bytes,
                                           .blocks = totals->blocks,
                                           .reserved = totals->reserved,
                                           .allocations = totals->allocations,
                                           .untouched = totals->untouched,
                                           .estimate = totals->estimate};
        site_amount_add(&site_totals->items[totals->site_total].amount, &amount);
        if (totals->kind == USAGE_HEAP)
            site_amount_add(&site_totals->heap_sizes[totals->size_class], &amount);
        else if (totals->kind == USAGE_MAPPING)
            site_amount_add(&site_totals->mapping_sizes[totals->size_class], &amount);
    }
}

static bool restart(struct site_totals *site_totals, size_t tag_count, size_t site_count)
{
    if (!MEM_RESERVE(site_totals->remainders, site_totals->remainder_capacity, tag_count) ||
        !MEM_RESERVE(site_totals->allocated_ever, site_totals->allocated_ever_capacity, site_count))
        return false;
    memset(site_totals->remainders, 0, tag_count * sizeof *site_totals->remainders);
    memset(site_totals->heap_sizes, 0, sizeof site_totals->heap_sizes);
    memset(site_totals->mapping_sizes, 0, sizeof site_totals->mapping_sizes);
    for (size_t id = 0; id < site_totals->count; id++)
        site_totals->items[id].amount = (struct site_amount){0};
    for (size_t id = 0; id < site_count; id++)
        site_totals->allocated_ever[id] = (struct allocated_ever){.before = site_totals->allocated_ever[id].now};
    return true;
}

bool site_totals_update(struct site_totals *site_totals, const struct site_total_sources *from, struct error *error)
{
    const size_t tag_count = from->names->tags.count;
    const struct rss_reading *measured = from->measured;
    if (!add_new_accounts(site_totals, from, error))
        return false;
    if (!restart(site_totals, tag_count, from->code->site_count))
        return section_cache_out_of_memory(error);

    read_counters(site_totals, &from->counters->accounts);
    count_by_tag(site_totals);
    find_skews(site_totals, from);
    remove_skews(site_totals, tag_count);

    const bool all_measured = rss_reading_has_all_mapping_rss(measured);
    site_totals->has_ranges = from->ranges != NULL;
    site_totals->has_mappings = from->ranges || all_measured;
    if (from->ranges)
        add_ranges(site_totals, from->ranges, all_measured ? 0 : UNAVAILABLE);
    if (site_totals->has_mappings)
        add_mapping_rss(site_totals, &measured->mapping_rss);
    add_untouched(site_totals, &measured->untouched);
    merge_accounts(site_totals);
    return true;
}

bool site_totals_by_account(const struct site_totals *site_totals, struct account_values *values)
{
    values->count = 0;
    if (!account_values_resize(values, site_totals->account_count))
        return false;
    for (size_t id = 0; id < site_totals->account_count; id++) {
        const struct account_totals *totals = &site_totals->accounts[id];
        if (has_kind(totals, USAGE_HEAP))
            values->items[id] = (struct account_value){.bytes = totals->bytes, .blocks = totals->blocks};
    }
    return true;
}

void site_totals_free(struct site_totals *site_totals)
{
    mem_free(site_totals->items);
    id_index_free(&site_totals->index);
    mem_free(site_totals->accounts);
    mem_free(site_totals->remainders);
    mem_free(site_totals->allocated_ever);
}
