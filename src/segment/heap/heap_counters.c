#include "segment/heap/heap_counters.h"

#include "base/mem.h"
#include "base/varint.h"
#include "segment/heap/account_sums.h"
#include "segment/heap/pending.h"

enum { ATTEMPTS = 4 };

static bool set_is_on(uint32_t sets, unsigned set)
{
    return sets >> set & 1;
}

static bool epochs_agree(const struct section_copy *before, const struct section_copy *after)
{
    if (before->count != after->count)
        return false;
    for (size_t i = 0; i < before->count; i++) {
        const struct wire_thread *first = section_item(before, i), *second = section_item(after, i);
        if (first->epoch % 2 != 0 || first->epoch != second->epoch)
            return false;
    }
    return true;
}

/* In this order each id is copied before the table that explains it. */
static bool copy_counters(struct section_cache *sections, uint32_t sets, struct error *error)
{
    if (!section_cache_copy(sections, WIRE_THREADS, error) || !section_cache_copy(sections, WIRE_TAGS, error) ||
        !section_cache_copy(sections, WIRE_SUMMARIES, error))
        return false;
    for (unsigned set = 0; set < WIRE_SET_COUNT; set++)
        if (set_is_on(sets, set) && !section_cache_copy(sections, WIRE_SET_SECTION + set, error))
            return false;
    return true;
}

/* One read takes its bytes in no certain order, so the deltas lie between two other readings of the epochs. */
static bool copy_and_check(struct heap_counters *counters, struct section_cache *sections, uint32_t sets, bool *exact,
                           struct error *error)
{
    if (!section_cache_copy_to(sections, WIRE_THREADS, &counters->threads_before, error) ||
        !copy_counters(sections, sets, error) ||
        !section_cache_copy_to(sections, WIRE_THREADS, &counters->threads_after, error))
        return false;
    *exact = epochs_agree(&counters->threads_before, &counters->threads_after);
    return true;
}

static bool restart(struct tag_totals *totals, size_t count)
{
    if (!MEM_RESERVE(totals->items, totals->capacity, count))
        return false;
    totals->count = count;
    for (size_t id = 0; id < count; id++)
        totals->items[id] =
            (struct tag_total){.peak = totals->items[id].peak, .allocated = UNAVAILABLE, .allocations = UNAVAILABLE};
    return true;
}

static bool restart_sets(struct heap_counters *counters, const struct tag_names *names, uint32_t sets)
{
    bool fits = true;
    for (unsigned set = 0; set < WIRE_SET_COUNT; set++) {
        const size_t name_count = (size_t)larger((int64_t)names->sets[set].count, WIRE_ID_FIRST);
        fits = fits && restart(&counters->sets[set], set_is_on(sets, set) ? name_count : 0);
    }
    return fits;
}

static bool begin(struct heap_counters *counters, const struct tag_names *names, uint32_t sets, struct error *error)
{
    counters->clipped = false;
    return (restart(&counters->tags, names->tags.count) && restart(&counters->external, names->tags.count) &&
            restart(&counters->summaries, names->summaries.count) && restart_sets(counters, names, sets)) ||
           section_cache_out_of_memory(error);
}

static void raise_peak(struct tag_total *total, int64_t peak)
{
    total->peak = larger(total->peak, bounded(peak));
}

static void add_gauge(struct tag_total *total, int64_t bytes, const struct wire_gauge *gauge)
{
    tag_total_add(total, bytes, gauge->blocks);
    raise_peak(total, gauge->peak);
}

static void add_gauges(struct heap_counters *counters, const struct section_cache *sections)
{
    for (size_t id = 0; id < counters->tags.count; id++) {
        const struct wire_tag *tag = section_item(&sections->copies[WIRE_TAGS], id);
        add_gauge(&counters->tags.items[id], tag->name.heap.bytes, &tag->name.heap);
        add_gauge(&counters->external.items[id], tag->external.bytes, &tag->external);
        counters->tags.items[id].used = tag->uses & WIRE_USE_HEAP;
        counters->external.items[id].used = tag->uses & WIRE_USE_EXTERNAL;
    }
    for (size_t id = 0; id < counters->summaries.count; id++) {
        const struct wire_name *name = section_item(&sections->copies[WIRE_SUMMARIES], id);
        raise_peak(&counters->summaries.items[id], name->heap.peak);
    }
    for (size_t set = 0; set < WIRE_SET_COUNT; set++) {
        const struct section_copy *name_count = &sections->copies[WIRE_SET_SECTION + set];
        for (size_t id = 0; id < counters->sets[set].count && id < name_count->count; id++) {
            const struct wire_name *name = section_item(name_count, id);
            add_gauge(&counters->sets[set].items[id], name->heap.total, &name->heap);
        }
    }
    raise_peak(&counters->heap, sections->latest.heap.peak);
}

static bool add_pending(struct heap_counters *counters, const struct section_copy *accounts,
                        const struct pending *pending)
{
    const int64_t bytes = pending->bytes, blocks = pending->blocks;
    if (pending->account >= accounts->count)
        return false;
    const struct wire_account *account = section_item(accounts, pending->account);
    if (account->key.tag >= counters->tags.count)
        return false;
    if (account->key.tag == WIRE_ID_OUTSIDE)
        return true;
    tag_total_add(&counters->tags.items[account->key.tag], bytes, blocks);
    for (size_t set = 0; set < WIRE_SET_COUNT; set++) {
        if (counters->sets[set].count == 0)
            continue;
        if (account->key.names[set] >= counters->sets[set].count)
            return false;
        tag_total_add(&counters->sets[set].items[account->key.names[set]], bytes, blocks);
    }
    return true;
}

static bool add_deltas(struct heap_counters *counters, const struct section_cache *sections, struct error *error)
{
    for (struct pending pending = {0}; pending_next(&pending, sections);)
        if (!add_pending(counters, &sections->copies[WIRE_ACCOUNTS], &pending))
            return section_cache_damaged(error, "a thread charges a name that does not exist");
    return true;
}

/* A copy of a busy host can hold a free without its allocation, which must not show as a negative value. The bound is
 * on the table's sum, so that whoever adds rows up is safe too. Returns that sum. */
static struct tag_total bound_table(struct heap_counters *counters, struct tag_totals *totals)
{
    struct tag_total sum = {0};
    for (size_t id = 0; id < totals->count; id++) {
        struct tag_total *total = &totals->items[id];
        counters->clipped |= total->bytes > LARGEST_VALUE - sum.bytes;
        total->bytes = smaller(bounded(total->bytes), LARGEST_VALUE - sum.bytes);
        total->blocks = smaller(bounded(total->blocks), LARGEST_VALUE - sum.blocks);
        total->used |= total->bytes > 0 || total->blocks > 0;
        tag_total_add(&sum, total->bytes, total->blocks);
    }
    return sum;
}

static void set_total(struct tag_total *total, struct tag_total sum, const struct tag_totals *parts)
{
    sum.peak = larger(total->peak, sum.bytes);
    sum.allocated = sum.allocations = UNAVAILABLE;
    for (size_t id = 0; id < parts->count; id++) {
        raise_peak(&sum, parts->items[id].peak);
        sum.used |= parts->items[id].used;
    }
    *total = sum;
}

/* A child's id is above its parent's, so one pass downwards is enough. */
static void roll_up(struct tag_totals *totals, const struct stored_name *tags)
{
    for (size_t id = totals->count; id-- > 0;) {
        struct tag_total *total = &totals->items[id];
        raise_peak(total, total->bytes);
        if (tags[id].parent == 0 || !total->used)
            continue;
        struct tag_total *parent = &totals->items[tags[id].parent];
        tag_total_add(parent, total->bytes, total->blocks);
        raise_peak(parent, total->peak);
        parent->used = parent->inner = true;
        parent->mixed |= total->mixed || tags[id].summary != tags[tags[id].parent].summary;
    }
}

/* In a flat table a name keeps its row once it has held something. */
static void finish_flat(struct tag_totals *totals)
{
    for (size_t id = 0; id < totals->count; id++) {
        struct tag_total *total = &totals->items[id];
        raise_peak(total, total->bytes);
        total->used |= id == WIRE_ID_UNTAGGED || total->peak > 0 || total->blocks > 0;
    }
}

static void finish_sets(struct heap_counters *counters)
{
    for (size_t set = 0; set < WIRE_SET_COUNT; set++) {
        bound_table(counters, &counters->sets[set]);
        finish_flat(&counters->sets[set]);
    }
}

/* From each name's own values to what its row shows. */
static void finish(struct heap_counters *counters, const struct stored_name *tags)
{
    counters->tags.items[WIRE_ID_OUTSIDE] = counters->external.items[WIRE_ID_OUTSIDE] = (struct tag_total){0};
    counters->tags.items[WIRE_ID_UNTAGGED].used = true;

    set_total(&counters->heap, bound_table(counters, &counters->tags), &counters->tags);
    for (size_t id = 0; id < counters->tags.count; id++)
        tag_total_add(&counters->summaries.items[tags[id].summary], counters->tags.items[id].bytes,
                      counters->tags.items[id].blocks);
    roll_up(&counters->tags, tags);

    /* The ring has no peaks of summary groups, but a tag that lies wholly in one bounds its peak from below. */
    for (size_t id = 0; id < counters->tags.count; id++) {
        const struct tag_total *tag = &counters->tags.items[id];
        struct tag_total *summary = &counters->summaries.items[tags[id].summary];
        summary->used |= tag->used && !tag->inner;
        if (tag->used && !tag->mixed)
            raise_peak(summary, tag->peak);
    }
    counters->summaries.items[WIRE_ID_OUTSIDE] = (struct tag_total){0};
    finish_flat(&counters->summaries);

    set_total(&counters->all_external, bound_table(counters, &counters->external), &counters->external);
    roll_up(&counters->external, tags);
    finish_sets(counters);
}

static bool hold_to_peak(struct tag_total *total, int64_t hosts_peak, int64_t slack)
{
    const int64_t highest = bounded(hosts_peak) + slack;
    total->peak = smaller(total->peak, highest);
    return total->bytes <= highest;
}

/* A copy of a busy host may show one block under the tag that freed it and under the next. The host's own peaks expose
 * that, and keep it from becoming a peak. Returns whether the values are possible. */
static bool hold_to_hosts_peaks(struct heap_counters *counters, const struct section_cache *sections)
{
    const int64_t slack = 2 * (int64_t)sections->copies[WIRE_THREADS].count * WIRE_PENDING_LIMIT;
    bool possible = hold_to_peak(&counters->heap, sections->latest.heap.peak, slack);
    for (size_t id = 0; id < counters->tags.count; id++) {
        const struct wire_tag *tag = section_item(&sections->copies[WIRE_TAGS], id);
        possible &= hold_to_peak(&counters->tags.items[id], tag->name.heap.peak, slack);
    }
    for (size_t id = 0; id < counters->summaries.count; id++) {
        const struct wire_name *name = section_item(&sections->copies[WIRE_SUMMARIES], id);
        possible &= hold_to_peak(&counters->summaries.items[id], name->heap.peak, slack);
    }
    return possible;
}

static bool take_once(struct heap_counters *counters, struct section_cache *sections, struct tag_names *names,
                      int copies, bool *exact, struct error *error)
{
    if (!section_cache_update_header(sections, error))
        return false;
    const uint32_t sets = sections->latest.control.sets;
    *exact = false;
    for (int copy = 0; copy < copies && !*exact; copy++)
        if (!copy_and_check(counters, sections, sets, exact, error))
            return false;
    if (!section_cache_update_header(sections, error) || !section_cache_copy(sections, WIRE_ACCOUNTS, error) ||
        !section_cache_copy_to(sections, WIRE_THREADS, &counters->threads_after, error) ||
        !section_cache_copy(sections, WIRE_THREAD_NAMES, error) || !tag_names_update(names, sections, error) ||
        !begin(counters, names, sets, error))
        return false;
    add_gauges(counters, sections);
    if (!add_deltas(counters, sections, error))
        return false;
    counters->frames = bounded((int64_t)sections->latest.frames);
    finish(counters, names->tags.items);
    if (!account_values_of_present(&counters->accounts, sections, &counters->threads_after))
        return section_cache_out_of_memory(error);
    account_sums_add(counters, &sections->copies[WIRE_ACCOUNTS], names->tags.items);
    return true;
}

bool heap_counters_take(struct heap_counters *counters, struct section_cache *sections, struct tag_names *names,
                        bool ended, struct error *error)
{
    bool exact;
    for (int attempt = 1;; attempt++) {
        if (!take_once(counters, sections, names, ended ? 1 : ATTEMPTS, &exact, error))
            return false;
        counters->torn = !exact && (ended || !hold_to_hosts_peaks(counters, sections));
        if (!counters->torn || ended || attempt == ATTEMPTS)
            return true;
    }
}

static bool keep_first(struct tag_totals *totals, size_t kept, size_t count)
{
    if (!MEM_RESERVE(totals->items, totals->capacity, count))
        return false;
    for (size_t id = kept; id < count; id++)
        totals->items[id] = (struct tag_total){0};
    totals->count = count;
    return true;
}

static void add_sampled(struct tag_totals *totals, const struct tag_totals *sampled)
{
    for (size_t id = 0; id < totals->count; id++) {
        tag_total_add(&totals->items[id], sampled->items[id].bytes, sampled->items[id].blocks);
        raise_peak(&totals->items[id], sampled->items[id].peak);
        totals->items[id].used = sampled->items[id].used;
    }
}

bool heap_counters_from_sample(struct heap_counters *counters, const struct tag_names *names,
                               const struct wire_record *record, const uint8_t *body, struct error *error)
{
    const size_t kept = record->type == WIRE_RECORD_CHANGES ? counters->sampled_external.count : 0;
    if (!begin(counters, names, 0, error))
        return false;
    if (!keep_first(&counters->sampled_tags, kept, names->tags.count) ||
        !keep_first(&counters->sampled_external, kept, names->tags.count))
        return section_cache_out_of_memory(error);
    struct varint_reader in = {.at = body, .end = body + record->size};
    counters->frames = bounded(varint_get(&in));
    raise_peak(&counters->heap, varint_get(&in));
    while (!in.failed && in.at < in.end) {
        const int64_t id = varint_get(&in), use = varint_get(&in);
        const int64_t bytes = varint_get(&in), blocks = varint_get(&in), peak = varint_get(&in);
        if (id < 0 || id >= (int64_t)counters->tags.count)
            return section_cache_damaged(error, "a sample holds a tag that does not exist");
        if (use != WIRE_USE_HEAP && use != WIRE_USE_EXTERNAL)
            continue;
        struct tag_totals *sampled = use == WIRE_USE_HEAP ? &counters->sampled_tags : &counters->sampled_external;
        sampled->items[id] = (struct tag_total){.bytes = bytes, .blocks = blocks, .peak = peak, .used = true};
    }
    if (in.failed)
        return section_cache_damaged(error, "a sample ends in mid-number");
    add_sampled(&counters->tags, &counters->sampled_tags);
    add_sampled(&counters->external, &counters->sampled_external);
    finish(counters, names->tags.items);
    return true;
}

static void copy_peaks(struct tag_totals *to, const struct tag_totals *from)
{
    for (size_t id = 0; id < to->count && id < from->count; id++) {
        to->items[id].peak = from->items[id].peak;
        to->items[id].used = from->items[id].used;
    }
}

bool heap_counters_of_peak(struct heap_counters *counters, const struct heap_counters *present,
                           const struct section_cache *sections, const struct tag_names *names, struct error *error)
{
    if (!begin(counters, names, sections->latest.control.sets, error))
        return false;
    if (!account_values_of_peak(&counters->accounts, sections))
        return section_cache_out_of_memory(error);
    counters->frames = bounded(sections->latest.peak_frames);
    counters->heap.peak = present->heap.peak;
    counters->all_external.peak = present->all_external.peak;
    copy_peaks(&counters->tags, &present->tags);
    copy_peaks(&counters->external, &present->external);
    copy_peaks(&counters->summaries, &present->summaries);
    for (size_t set = 0; set < WIRE_SET_COUNT; set++)
        copy_peaks(&counters->sets[set], &present->sets[set]);
    account_sums_fill_tags(counters, &sections->copies[WIRE_ACCOUNTS]);
    finish(counters, names->tags.items);
    return true;
}

bool heap_counters_sum_sets(struct heap_counters *counters, const struct account_values *settled,
                            const struct section_cache *sections, const struct tag_names *names, struct error *error)
{
    if (!restart_sets(counters, names, sections->latest.control.sets))
        return section_cache_out_of_memory(error);
    for (enum wire_set set = 0; set < WIRE_SET_COUNT; set++)
        if (counters->sets[set].count > 0)
            account_sums_fill_set(counters, set, settled, &sections->copies[WIRE_ACCOUNTS]);
    finish_sets(counters);
    account_sums_add(counters, &sections->copies[WIRE_ACCOUNTS], names->tags.items);
    return true;
}

void heap_counters_free(struct heap_counters *counters)
{
    account_values_free(&counters->accounts);
    mem_free(counters->tags.items);
    mem_free(counters->external.items);
    mem_free(counters->summaries.items);
    mem_free(counters->sampled_tags.items);
    mem_free(counters->sampled_external.items);
    for (size_t set = 0; set < WIRE_SET_COUNT; set++)
        mem_free(counters->sets[set].items);
    mem_free(counters->threads_before.bytes);
    mem_free(counters->threads_after.bytes);
}
