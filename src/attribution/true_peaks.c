#include "attribution/true_peaks.h"

#include "base/hash.h"
#include "base/xalloc.h"
#include "snapshot/gap.h"

#include <stdlib.h>

enum { RECENT_SHARES = 1024 };

struct gauge {
    int64_t peak, bytes;
    uint32_t module;
    size_t shares; /* in the group at hand, before they are passed up to ancestors */
};

struct module_gauge {
    int64_t peak; /* UNAVAILABLE if it is not known */
    uint32_t row; /* in Modules, or NO_PARENT */
    size_t shares;
};

/* Some of a gauge's blocks are or were in a row. A pair may have several shares. */
struct share {
    uint32_t row, module, gauge;
    int64_t freed; /* an estimate */
};

struct search {
    struct snapshot *snapshot;
    const struct stack_estimates *parts;
    const struct stack_table *code;
    int64_t heap_peak;
    bool has_loose_bound;

    uint32_t *gauge_of_site;
    struct gauge *gauges; /* gauge 0 stands for the sites that have none */
    size_t gauge_count;
    struct module_gauge *modules;
    uint32_t *summary_of_tag;

    struct share *shares;
    size_t share_count, share_capacity;
};

static bool has_gauges(const struct snapshot *snapshot)
{
    for (size_t i = 0; i < snapshot->site_usage_count; i++)
        if (snapshot->site_usages[i].function_gauge != 0)
            return true;
    return false;
}

static void read_gauges(struct search *search)
{
    const struct snapshot *snapshot = search->snapshot;
    search->gauge_count = search->code->site_count + search->code->module_count + 1;
    search->gauges = xalloc(search->gauge_count, sizeof *search->gauges);
    search->gauge_of_site = xalloc(search->code->site_count, sizeof *search->gauge_of_site);
    search->gauges[0].peak = search->heap_peak;
    for (size_t i = 0; i < snapshot->site_usage_count; i++) {
        const struct site_usage *usage = &snapshot->site_usages[i];
        if (usage->kind != USAGE_HEAP || usage->function_gauge == 0 || usage->function_gauge >= search->gauge_count)
            continue;
        struct gauge *gauge = &search->gauges[usage->function_gauge];
        search->gauge_of_site[usage->site] = usage->function_gauge;
        gauge->module = search->code->sites[usage->site].module;
        gauge->bytes = bounded(gauge->bytes + bounded(usage->bytes));
        gauge->peak = larger(gauge->bytes, bounded(usage->function_peak));
    }
}

static void index_rows(struct name_map *map, const struct group *group)
{
    for (size_t i = 0; i < group->count; i++)
        name_map_put(map, group->rows[i].name, i);
}

static uint32_t find_row(const struct name_map *map, const char *name)
{
    size_t row = NO_PARENT;
    return name && name_map_get(map, name, &row) ? (uint32_t)row : NO_PARENT;
}

/* A row of Modules has the peak of one load of a library only if there is no other load. */
static void read_modules(struct search *search)
{
    const struct group *group = &search->snapshot->groups[GROUP_MODULES];
    const size_t count = search->code->module_count;
    size_t *loads = xalloc(group->count, sizeof *loads);
    struct name_map rows = {0};
    index_rows(&rows, group);
    search->modules = xalloc(count, sizeof *search->modules);
    for (size_t i = 0; i < count; i++) {
        search->modules[i].row = find_row(&rows, search->code->modules[i].name);
        if (search->modules[i].row != NO_PARENT)
            loads[search->modules[i].row]++;
    }
    for (struct module_gauge *module = search->modules; module < search->modules + count; module++)
        module->peak =
            module->row != NO_PARENT && loads[module->row] == 1 ? group->rows[module->row].peak : UNAVAILABLE;
    name_map_free(&rows);
    free(loads);
}

static void read_summaries(struct search *search)
{
    const struct group *tags = &search->snapshot->groups[GROUP_DEFAULT];
    struct name_map rows = {0};
    index_rows(&rows, &search->snapshot->groups[GROUP_SUMMARY]);
    search->summary_of_tag = xalloc(tags->count, sizeof *search->summary_of_tag);
    for (size_t i = 0; i < tags->count; i++)
        search->summary_of_tag[i] = find_row(&rows, tags->rows[i].summary);
    name_map_free(&rows);
}

static struct share share_of(const struct search *search, enum group_id group, const struct stack_estimate *part)
{
    const struct site_usage *usage = part->sample ? part->sample : part->total->usage;
    const uint32_t gauge = search->gauge_of_site[usage->site];
    const uint32_t module = gauge ? search->gauges[gauge].module : search->code->sites[usage->site].module;
    return (struct share){.row = group == GROUP_FUNCTIONS ? part->function_row
                                 : group == GROUP_MODULES ? search->modules[module].row
                                 : group == GROUP_SUMMARY ? search->summary_of_tag[part->row]
                                                          : part->row,
                          .module = module,
                          .gauge = gauge,
                          .freed = bounded(bounded(usage->allocated) - bounded(usage->bytes))};
}

static int compare_shares(const void *left, const void *right)
{
    const struct share *a = left, *b = right;
    if (a->row != b->row)
        return a->row < b->row ? -1 : 1;
    if (a->module != b->module)
        return a->module < b->module ? -1 : 1;
    return (a->gauge > b->gauge) - (a->gauge < b->gauge);
}

static void append(struct search *search, struct share share)
{
    XRESERVE(search->shares, search->share_capacity, search->share_count + 1);
    search->shares[search->share_count++] = share;
}

/* There may be millions of parts, but few pairs, so most repeats are merged before the sort. */
static void gather_shares(struct search *search, enum group_id group)
{
    size_t recent[RECENT_SHARES] = {0};
    search->share_count = 0;
    for (size_t i = 0; i < search->gauge_count; i++)
        search->gauges[i].shares = 0;
    for (size_t i = 0; i < search->code->module_count; i++)
        search->modules[i].shares = 0;

    for (size_t i = 0; i < search->parts->count; i++) {
        const struct stack_estimate *part = &search->parts->items[i];
        if (part->total->usage->kind == USAGE_MAPPING)
            continue;
        const struct share share = share_of(search, group, part);
        size_t *slot = &recent[hash_word((uint64_t)share.row << 32 | share.gauge) % RECENT_SHARES];
        if (*slot < search->share_count && compare_shares(&search->shares[*slot], &share) == 0) {
            search->shares[*slot].freed = bounded(search->shares[*slot].freed + share.freed);
            continue;
        }
        *slot = search->share_count;
        append(search, share);
        search->gauges[share.gauge].shares++;
        search->modules[share.module].shares++;
    }
}

static void pass_shares_up(struct search *search, const struct group *group)
{
    for (size_t i = 0; i < search->share_count; i++) {
        struct share share = search->shares[i];
        share.row = share.row != NO_PARENT ? group->rows[share.row].parent : NO_PARENT;
        if (share.row != NO_PARENT)
            append(search, share);
    }
}

struct bounds {
    int64_t low, high;
    int64_t bytes, freed; /* what the gauges hold now, and what the row has freed */
};

/* Takes one row's shares in one module, and returns the share after them. */
static const struct share *add_module(const struct search *search, const struct share *first, struct bounds *bounds)
{
    const struct share *end = search->shares + search->share_count, *share = first;
    int64_t high = 0;
    bool counted = true;
    for (const struct share *run = first; share < end && share->row == first->row && share->module == first->module;) {
        bounds->freed = bounded(bounds->freed + share->freed);
        if (++share < end && compare_shares(share, run) == 0)
            continue;
        const struct gauge *gauge = &search->gauges[run->gauge];
        counted &= run->gauge != 0;
        high = bounded(high + gauge->peak);
        bounds->bytes = bounded(bounds->bytes + gauge->bytes);
        if (run->gauge != 0 && gauge->shares == (size_t)(share - run))
            bounds->low = larger(bounds->low, gauge->peak);
        run = share;
    }
    const struct module_gauge *module = &search->modules[first->module];
    /* The module's peak was read later than its sites, and may be that of a function which is not listed yet. */
    if (module->shares == (size_t)(share - first))
        bounds->low = larger(bounds->low, smaller(module->peak, high));
    if (counted && module->peak != UNAVAILABLE)
        high = smaller(high, bounded(module->peak));
    bounds->high = bounded(bounds->high + high);
    return share;
}

/* No row has held more than it holds now and has freed. An earlier reading may have been an estimate, or have caught
 * the counters in mid-change, so the gauges overrule it. */
static void bound_row(const struct search *search, struct row *row, const struct bounds *bounds)
{
    int64_t high = smaller(bounds->high, search->heap_peak);
    if (search->parts->has_allocated)
        high = smaller(high, bounded(row->bytes) + gap_most_allocated(bounds->freed, bounded(high - bounds->bytes)));
    if (row->peak_bound != UNAVAILABLE)
        high = smaller(high, row->peak_bound);
    row->peak = smaller(row->peak, larger(larger(bounds->high, bounds->low), row->bytes));
    row->peak_bound = larger(row->peak, high);
}

static void search_group(struct search *search, enum group_id id, struct peaks *peaks)
{
    const struct group *group = &search->snapshot->groups[id];
    gather_shares(search, id);
    pass_shares_up(search, group);
    if (search->share_count == 0)
        return;
    qsort(search->shares, search->share_count, sizeof *search->shares, compare_shares);
    const struct share *share = search->shares, *end = share + search->share_count;
    for (uint32_t i = 0; i < group->count; i++) {
        struct row *row = &group->rows[i];
        struct bounds bounds = {0};
        while (share < end && share->row == i)
            share = add_module(search, share, &bounds);
        if (id < GROUP_FIRST_SET && !row->derived)
            continue;
        row->peak = larger(row->peak, bounds.low);
        peaks_note(peaks, id, row);
        bound_row(search, row, &bounds);
        search->has_loose_bound |= row->peak_bound > row->peak;
    }
}

static bool has_derived_tags(const struct snapshot *snapshot)
{
    const struct group *tags = &snapshot->groups[GROUP_DEFAULT];
    for (size_t i = 0; i < tags->count; i++)
        if (tags->rows[i].derived)
            return true;
    return false;
}

bool true_peaks_find(struct snapshot *snapshot, const struct stack_estimates *parts, const struct site_names *names,
                     struct peaks *peaks)
{
    const struct row *heap = snapshot_builtin(snapshot, GROUP_DEFAULT, BUILTIN_HEAP);
    if (!heap || !has_gauges(snapshot))
        return false;
    struct search search = {
        .snapshot = snapshot, .parts = parts, .code = names->code, .heap_peak = bounded(heap->peak)};
    read_gauges(&search);
    read_modules(&search);
    search_group(&search, GROUP_MODULES, peaks);
    search_group(&search, GROUP_FUNCTIONS, peaks);
    if (has_derived_tags(snapshot)) {
        read_summaries(&search);
        search_group(&search, GROUP_DEFAULT, peaks);
        search_group(&search, GROUP_SUMMARY, peaks);
    }
    free(search.gauge_of_site);
    free(search.gauges);
    free(search.modules);
    free(search.summary_of_tag);
    mem_free(search.shares);
    return search.has_loose_bound;
}
