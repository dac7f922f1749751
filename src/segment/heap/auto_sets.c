#include "segment/heap/auto_sets.h"

#include "base/mem.h"
#include "segment/row_name.h"

#include <stdio.h>
#include <string.h>

enum set_id { SET_MODULES, SET_THREADS, SET_SIZES };

struct builder {
    struct auto_sets *auto_sets;
    const struct auto_sets_sources *from;
    struct snapshot *snapshot;
    struct site_amount heap_remainder, mapping_remainder; /* of all tags */
};

static const char *module_name(struct builder *builder, size_t id)
{
    const char *name = builder->from->stacks->code.modules[id].name;
    return snapshot_text(builder->snapshot, name, strlen(name));
}

static const char *thread_name(struct builder *builder, size_t id)
{
    const struct tag_names *names = builder->from->names;
    const char **name = &builder->auto_sets->thread_names[id];
    if (!*name)
        *name = row_name(builder->snapshot, FAMILY_SET, names, &names->threads, id);
    return *name;
}

/* A class's bounds are powers of two. Once they have a unit, the lower one is no longer the first size in it. */
static const char *size_name(struct builder *builder, size_t size_class)
{
    static const char *const units[] = {"", "K", "M", "G", "T", "P", "E"};
    if (size_class < WIRE_LOWEST_SIZE_CLASS)
        return builtin_row_name(size_class == 0 ? BUILTIN_EARLIER : BUILTIN_OTHER);
    const size_t below = size_class - 1;
    const unsigned low = size_class == WIRE_LOWEST_SIZE_CLASS ? 0 : (1U << below % 10) + (below < 10);
    char name[32];
    snprintf(name, sizeof name, "%u%s-%u%s", low, units[below / 10], 1U << size_class % 10, units[size_class / 10]);
    return snapshot_text(builder->snapshot, name, strlen(name));
}

static const struct set {
    enum group_id heap_group, mapping_group;
    uint32_t switch_bit; /* 0 if it is always on */
    uint32_t unknown;    /* the member that takes the remainders */
    bool has_allocated;
    const char *(*name)(struct builder *builder, size_t id);
} sets[AUTO_SETS_SET_COUNT] = {
    [SET_MODULES] = {.heap_group = GROUP_MODULES,
                     .mapping_group = GROUP_PLATFORM_MODULES,
                     .has_allocated = true,
                     .name = module_name},
    [SET_THREADS] = {.heap_group = GROUP_THREADS,
                     .mapping_group = GROUP_PLATFORM_THREADS,
                     .switch_bit = 1U << WIRE_SET_THREADS,
                     .unknown = WIRE_ID_OTHER,
                     .has_allocated = true,
                     .name = thread_name},
    [SET_SIZES] = {.heap_group = GROUP_SIZES,
                   .mapping_group = GROUP_PLATFORM_SIZES,
                   .switch_bit = 1U << WIRE_SET_SIZES,
                   .unknown = WIRE_ID_OTHER,
                   .name = size_name},
};

static bool restart(struct set_members *members, size_t count)
{
    if (!MEM_RESERVE(members->items, members->capacity, count))
        return false;
    members->count = count;
    for (size_t id = 0; id < count; id++)
        members->items[id].amount = (struct site_amount){0};
    return true;
}

static bool begin(struct auto_sets *auto_sets, const struct auto_sets_sources *from)
{
    const size_t counts[AUTO_SETS_SET_COUNT] = {[SET_MODULES] = from->stacks->code.module_count,
                                                [SET_THREADS] =
                                                    (size_t)larger((int64_t)from->names->threads.count, WIRE_ID_FIRST),
                                                [SET_SIZES] = SIZE_CLASS_COUNT};
    for (size_t set = 0; set < AUTO_SETS_SET_COUNT; set++)
        if (!restart(&auto_sets->heap[set], counts[set]) || !restart(&auto_sets->mappings[set], counts[set]))
            return false;
    if (!MEM_RESERVE(auto_sets->thread_names, auto_sets->thread_name_capacity, counts[SET_THREADS]))
        return false;
    for (size_t id = 0; id < counts[SET_THREADS]; id++)
        auto_sets->thread_names[id] = NULL;
    return true;
}

static bool is_empty(const struct site_amount *amount)
{
    return amount->bytes == 0 && amount->blocks == 0 && amount->allocated == 0 && amount->allocations == 0;
}

static const struct wire_code_gauge *code_gauge(const struct builder *builder, uint32_t id)
{
    const struct section_copy *gauges = builder->from->code_gauges;
    return gauges && id != 0 && id < gauges->count ? section_item(gauges, id) : NULL;
}

static void raise_module_peaks(struct builder *builder)
{
    const struct stack_builder *stacks = builder->from->stacks;
    const struct wire_code_gauge *gauge;
    for (uint32_t id = 1; (gauge = code_gauge(builder, id)); id++) {
        if (gauge->parent != 0 || gauge->module >= stacks->code.module_count)
            continue;
        struct set_member *member = &builder->auto_sets->heap[SET_MODULES].items[stacks->first_load[gauge->module]];
        member->peak = larger(member->peak, bounded(gauge->peak));
    }
}

/* A tag without a row holds nothing, or is the allocator's. An empty usage with a site stays, so that the others keep
 * their places, by which a recording stores them. */
static void add_site_usage(struct builder *builder, const struct site_total *site_total)
{
    const struct site_total_key *key = &site_total->key;
    const struct site_amount *amount = &site_total->amount;
    const struct wire_code_gauge *gauge = code_gauge(builder, site_total->function_gauge);
    const struct reconciler *rows = builder->from->reconciler;
    const uint32_t row = (key->kind == USAGE_MAPPING ? rows->mapping_rows : rows->heap_rows)[key->tag];
    if (row == NO_PARENT || (key->site == 0 && is_empty(amount)) ||
        (key->kind == USAGE_MAPPING && !builder->from->site_totals->has_mappings))
        return;
    const struct site_usage usage = {.row = row,
                                     .site = key->site,
                                     .stack = key->stack,
                                     .kind = key->kind,
                                     .thread =
                                         key->thread == WIRE_ID_OUTSIDE ? NULL : thread_name(builder, key->thread),
                                     .bytes = amount->bytes,
                                     .blocks = amount->blocks,
                                     .reserved = amount->reserved,
                                     .allocated = amount->allocated,
                                     .variance = amount->variance,
                                     .allocations = amount->allocations,
                                     .untouched = amount->untouched,
                                     .function_gauge = gauge ? site_total->function_gauge : 0,
                                     .function_peak = gauge ? bounded(gauge->peak) : 0};
    snapshot_add_site_usage(builder->snapshot, &usage);
}

/* It is in no set. */
static void add_external_usage(struct builder *builder, const struct site_total *site_total)
{
    const struct site_usage usage = {.row = builder->from->reconciler->external_rows[site_total->key.tag],
                                     .site = site_total->key.site,
                                     .stack = site_total->key.stack,
                                     .kind = USAGE_MAPPING,
                                     .bytes = site_total->amount.bytes,
                                     .blocks = site_total->amount.blocks};
    if (usage.row != NO_PARENT && usage.blocks > 0)
        snapshot_add_site_usage(builder->snapshot, &usage);
}

static void add_site_total(struct builder *builder, const struct site_total *site_total)
{
    const struct stack_builder *stacks = builder->from->stacks;
    const struct site_total_key *key = &site_total->key;
    if (key->kind == USAGE_EXTERNAL) {
        add_external_usage(builder, site_total);
        return;
    }
    add_site_usage(builder, site_total);

    /* An estimate's blocks are in the exact accounts too. */
    struct site_amount amount = site_total->amount;
    if (key->kind == USAGE_ESTIMATE)
        amount.bytes = amount.blocks = amount.allocations = amount.untouched = 0;
    struct set_members *members = key->kind == USAGE_MAPPING ? builder->auto_sets->mappings : builder->auto_sets->heap;
    site_amount_add(&members[SET_MODULES].items[stacks->first_load[stacks->code.sites[key->site].module]].amount,
                    &amount);
    site_amount_add(&members[SET_THREADS].items[key->thread].amount, &amount);
}

static void add_remainder(struct builder *builder, uint32_t tag, enum usage_kind kind, const struct site_amount *amount)
{
    add_site_usage(
        builder, &(struct site_total){.key = {.tag = tag, .thread = WIRE_ID_OUTSIDE, .kind = kind}, .amount = *amount});
    site_amount_add(kind == USAGE_MAPPING ? &builder->mapping_remainder : &builder->heap_remainder, amount);
}

static void add_rows(struct builder *builder, const struct set *set, struct set_members *members, bool mappings)
{
    const enum group_id group = mappings ? set->mapping_group : set->heap_group;
    const struct auto_sets_sources *from = builder->from;
    const bool on =
        (!set->switch_bit || (from->switches & set->switch_bit)) && (!mappings || from->site_totals->has_mappings);
    builder->snapshot->groups[group].on = on;
    for (size_t id = 0; on && id < members->count; id++) {
        /* A remainder may be only a skew between two copies, which must not leave a peak behind. */
        struct set_member *member = &members->items[id];
        member->peak = larger(member->peak, member->amount.bytes);
        if (id == set->unknown)
            site_amount_add(&member->amount, mappings ? &builder->mapping_remainder : &builder->heap_remainder);
        if (is_empty(&member->amount) && member->peak == 0)
            continue;

        struct row *row = snapshot_add_row(builder->snapshot, group, set->name(builder, id), ROW_TAG);
        if (!row)
            return;
        row->bytes = member->amount.bytes;
        row->peak = row->bytes == UNAVAILABLE && member->peak == 0 ? UNAVAILABLE : larger(member->peak, row->bytes);
        row->estimate = member->amount.estimate;
        if (!mappings || from->site_totals->has_ranges)
            row->blocks = member->amount.blocks;
        if (mappings && from->site_totals->has_ranges)
            row->reserved = member->amount.reserved;
        if (!mappings && set->has_allocated && from->accounts->has_allocated)
            row->allocated = member->amount.allocated;
        if (!mappings && from->accounts->has_allocations)
            row->allocations = member->amount.allocations;
        if (!mappings)
            row->resident = member->amount.bytes - member->amount.untouched;
    }
}

void auto_sets_add(struct auto_sets *auto_sets, const struct auto_sets_sources *from, struct snapshot *snapshot)
{
    const struct site_totals *site_totals = from->site_totals;
    struct builder builder = {.auto_sets = auto_sets, .from = from, .snapshot = snapshot};
    if (snapshot->out_of_memory || !begin(auto_sets, from)) {
        snapshot->out_of_memory = true;
        return;
    }
    raise_module_peaks(&builder);
    for (size_t id = 0; id < site_totals->count; id++)
        add_site_total(&builder, &site_totals->items[id]);
    for (uint32_t tag = 0; tag < from->names->tags.count; tag++) {
        add_remainder(&builder, tag, USAGE_HEAP, &site_totals->remainders[tag].heap);
        add_remainder(&builder, tag, USAGE_MAPPING, &site_totals->remainders[tag].mappings);
    }
    for (size_t size_class = 0; size_class < SIZE_CLASS_COUNT; size_class++) {
        auto_sets->heap[SET_SIZES].items[size_class].amount = site_totals->heap_sizes[size_class];
        auto_sets->mappings[SET_SIZES].items[size_class].amount = site_totals->mapping_sizes[size_class];
    }
    for (size_t set = 0; set < AUTO_SETS_SET_COUNT; set++) {
        add_rows(&builder, &sets[set], &auto_sets->heap[set], false);
        add_rows(&builder, &sets[set], &auto_sets->mappings[set], true);
    }
}

void auto_sets_free(struct auto_sets *auto_sets)
{
    for (size_t set = 0; set < AUTO_SETS_SET_COUNT; set++) {
        mem_free(auto_sets->heap[set].items);
        mem_free(auto_sets->mappings[set].items);
    }
    mem_free((void *)auto_sets->thread_names);
}
