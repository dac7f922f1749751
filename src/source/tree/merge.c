#include "source/tree/merge.h"

#include "base/hash.h"
#include "base/xalloc.h"
#include "snapshot/gap.h"
#include "snapshot/row_values.h"
#include "wire/layout.h"

#include <stdlib.h>
#include <string.h>

/* A member that lacks a value adds nothing to it. What that leaves out of the parts ends up in Untracked. */
static void add_known(int64_t *sum, int64_t term)
{
    if (term != UNAVAILABLE)
        *sum = *sum == UNAVAILABLE ? term : bounded_signed(*sum + bounded_signed(term));
}

static void add_count(int64_t *sum, int64_t term)
{
    if (term != UNAVAILABLE)
        *sum = large_sum(*sum == UNAVAILABLE ? 0 : *sum, term);
}

static const char *keep(struct merge *merge, const char *text)
{
    return text ? snapshot_text(&merge->sum, text, strlen(text)) : NULL;
}

static uint32_t hash_of(const char *name)
{
    return hash_name(name, strlen(name));
}

static struct row *find_row(const struct merge *merge, enum group_id group, const char *name)
{
    const uint32_t hash = hash_of(name);
    struct row *rows = merge->sum.groups[group].rows;
    uint32_t id;
    for (size_t step = 0; id_index_next(&merge->rows[group], hash, &step, &id);)
        if (strcmp(rows[id].name, name) == 0)
            return &rows[id];
    return NULL;
}

static struct row *builtin(const struct merge *merge, enum group_id group, enum builtin_row id)
{
    return find_row(merge, group, builtin_row_name(id));
}

/* `like` has its parent's index in the sum. */
static struct row *provide_row(struct merge *merge, enum group_id group, const struct row *like)
{
    struct row *row = find_row(merge, group, like->name);
    if (row)
        return row;
    id_index_add(&merge->rows[group], hash_of(like->name), (uint32_t)merge->sum.groups[group].count);
    row = xcheck(snapshot_add_row_as(&merge->sum, group, keep(merge, like->name), like->kind, like->builtin));
    row->parent = like->parent;
    row->summary = keep(merge, like->summary);
    return row;
}

/* Platform's other rows of information are about the machine or the cgroup, and the same for all. */
static bool adds_up(enum group_id id, const struct group *group, const struct row *row)
{
    while (row->parent != NO_PARENT)
        row = &group->rows[row->parent];
    return id != GROUP_PLATFORM || row->kind != ROW_INFO || row->builtin == BUILTIN_EXTERNAL ||
           row->builtin == BUILTIN_VIRTUAL_MEMORY || row->builtin == BUILTIN_WORKING_SET ||
           row->builtin == BUILTIN_PAGEFILE || row->builtin == BUILTIN_SWAP;
}

static bool is_counted(enum group_id id, const struct group *group, const struct row *row)
{
    return (gap_class_of(id, row) & (ROWS_OF_HEAP | ROWS_EXTERNAL)) && adds_up(id, group, row);
}

static void add_present(struct row *sum, const struct row *row)
{
    add_known(&sum->bytes, row->bytes);
    add_known(&sum->blocks, row->blocks);
    add_known(&sum->reserved, row->reserved);
    add_known(&sum->resident, row->resident);
    add_known(&sum->error, row->error);
    sum->estimate |= row->estimate;
}

static int64_t nothing_of(int64_t value)
{
    return value == UNAVAILABLE ? UNAVAILABLE : 0;
}

/* The tree's true peak lies between the highest of its members' and their sum. */
static void add_counted(struct row *sum, const struct row *row, enum merge_part part)
{
    const struct row emptied = {.bytes = nothing_of(row->bytes),
                                .blocks = nothing_of(row->blocks),
                                .resident = nothing_of(row->resident),
                                .reserved = UNAVAILABLE,
                                .error = UNAVAILABLE};
    add_present(sum, part == MERGE_ALL ? row : &emptied);
    add_count(&sum->allocated, row->allocated);
    add_count(&sum->allocations, row->allocations);
    sum->peak = larger(sum->peak, row->peak);
    if (part != MERGE_HISTORY)
        add_known(&sum->peak_bound, row->peak);
}

/* Returns the row's index in the sum, or NO_PARENT. */
static uint32_t add_row(struct merge *merge, enum group_id id, const struct group *group, struct row row,
                        enum merge_part part)
{
    const bool counted = is_counted(id, group, &row), additive = adds_up(id, group, &row);
    const bool is_full = merge->sum.groups[id].count >= WIRE_ALL_TAGS + BUILTIN_COUNT;
    if (part != MERGE_ALL && (!counted || (is_full && !find_row(merge, id, row.name))))
        return NO_PARENT;
    if (row.parent != NO_PARENT)
        row.parent = merge->row_maps[id].ids[row.parent];
    struct row *sum = provide_row(merge, id, &row);
    if (counted)
        add_counted(sum, &row, part);
    else if (additive || sum->bytes == UNAVAILABLE)
        add_present(sum, &row);
    return (uint32_t)(sum - merge->sum.groups[id].rows);
}

static void add_group(struct merge *merge, enum group_id id, const struct group *group, const struct code_map *code,
                      enum merge_part part)
{
    struct id_map *map = &merge->row_maps[id];
    XRESERVE(map->ids, map->capacity, group->count);
    merge->sum.groups[id].on |= group->on && part == MERGE_ALL;
    for (map->count = 0; map->count < group->count; map->count++) {
        struct row row = group->rows[map->count];
        if (code && group_heap_set(id) == GROUP_MODULES)
            row.name = code_map_module_name(code, row.name);
        map->ids[map->count] = add_row(merge, id, group, row, part);
    }
}

static bool is_same_usage(const struct site_usage *a, const struct site_usage *b)
{
    return a->row == b->row && a->site == b->site && a->stack == b->stack && a->kind == b->kind &&
           (a->thread && b->thread ? strcmp(a->thread, b->thread) == 0 : a->thread == b->thread);
}

static struct site_usage *provide_usage(struct merge *merge, struct site_usage key)
{
    struct snapshot *sum = &merge->sum;
    const uint32_t place = hash_word((uint64_t)key.site << 32 | key.stack) + key.kind;
    const uint32_t hash = hash_word((uint64_t)place << 32 | key.row) + (key.thread ? hash_of(key.thread) : 0);
    uint32_t id;
    for (size_t step = 0; id_index_next(&merge->usages, hash, &step, &id);)
        if (is_same_usage(&sum->site_usages[id], &key))
            return &sum->site_usages[id];
    id_index_add(&merge->usages, hash, (uint32_t)sum->site_usage_count);
    key.thread = keep(merge, key.thread);
    snapshot_add_site_usage(sum, &key);
    return &sum->site_usages[sum->site_usage_count - 1];
}

/* Members number their gauges each in its own way, and no function's peak is the sum of theirs, so those are left out.
 */
static void add_usage(struct merge *merge, const struct site_usage *usage, const struct code_map *code,
                      enum merge_part part)
{
    const struct id_map *rows = &merge->row_maps[usage->kind == USAGE_MAPPING ? GROUP_PLATFORM : GROUP_DEFAULT];
    if (usage->row >= rows->count || rows->ids[usage->row] == NO_PARENT)
        return;
    struct site_usage *sum =
        provide_usage(merge, (struct site_usage){.row = rows->ids[usage->row],
                                                 .site = code ? code_map_site(code, usage->site) : usage->site,
                                                 .stack = code ? code_map_stack(code, usage->stack) : usage->stack,
                                                 .kind = usage->kind,
                                                 .thread = part == MERGE_ALL ? usage->thread : NULL});
    add_count(&sum->allocated, usage->allocated);
    add_count(&sum->allocations, usage->allocations);
    if (part != MERGE_ALL)
        return;
    add_known(&sum->bytes, usage->bytes);
    add_known(&sum->blocks, usage->blocks);
    add_known(&sum->reserved, usage->reserved);
    add_known(&sum->untouched, usage->untouched);
    add_count(&sum->variance, usage->variance);
}

void merge_begin(struct merge *merge)
{
    snapshot_reset(&merge->sum);
    for (enum group_id id = 0; id < GROUP_COUNT; id++)
        id_index_clear(&merge->rows[id]);
    id_index_clear(&merge->usages);
    merge->unseen_growth = 0;
    merge->sum.frames = UNAVAILABLE;
}

void merge_add(struct merge *merge, const struct snapshot *from, const struct code_map *code, enum merge_part part)
{
    for (enum group_id id = 0; id < GROUP_COUNT; id++)
        add_group(merge, id, &from->groups[id], code, part);
    for (size_t i = 0; i < from->site_usage_count; i++)
        add_usage(merge, &from->site_usages[i], code, part);
}

void merge_add_shared_heap(struct merge *merge, const struct snapshot *from)
{
    const int64_t pages = snapshot_builtin_bytes(from, GROUP_PLATFORM, BUILTIN_FMALLOC);
    for (enum group_id id = GROUP_DEFAULT; id <= GROUP_SUMMARY; id++) {
        struct row *unused = builtin(merge, id, BUILTIN_FMALLOC_UNUSED);
        if (unused && unused->bytes != UNAVAILABLE) {
            add_known(&unused->bytes, pages);
            unused->resident = value_add(unused->resident, bounded(pages));
        }
    }
}

/* Without any tracked member, Default has no TrackedTotal, as for one untracked process. */
static void add_up_totals(struct merge *merge, enum group_id id)
{
    const struct group *group = &merge->sum.groups[id];
    const struct row *total = builtin(merge, id, BUILTIN_TOTAL);
    struct row *tracked = builtin(merge, id, BUILTIN_TRACKED_TOTAL), *untracked = builtin(merge, id, BUILTIN_UNTRACKED);
    if (!total || !tracked || !untracked || tracked->bytes == UNAVAILABLE)
        return;
    tracked->bytes = 0;
    for (const struct row *row = group->rows; row < group->rows + group->count; row++)
        if (row->parent == NO_PARENT && (row->kind == ROW_TAG || row->kind == ROW_RESIDENT))
            add_known(&tracked->bytes, row->bytes);
    untracked->bytes = value_subtract(total->bytes, tracked->bytes);
}

/* A member all of whose unused memory is free has no parts for it. */
static void add_up_unused(struct merge *merge)
{
    const struct group *group = &merge->sum.groups[GROUP_DEFAULT];
    struct row *free_part = builtin(merge, GROUP_DEFAULT, BUILTIN_UNUSED_FREE);
    if (!free_part || free_part->parent == NO_PARENT)
        return;
    free_part->bytes = group->rows[free_part->parent].bytes;
    for (const struct row *row = group->rows; row < group->rows + group->count; row++)
        if (row->parent == free_part->parent && row != free_part)
            free_part->bytes = value_subtract(free_part->bytes, row->bytes);
}

/* The heap of the members in which the set is off, so that it adds up. */
static void add_up_set(struct merge *merge, enum group_id id)
{
    const struct group *group = &merge->sum.groups[id];
    const struct row *heap = builtin(merge, GROUP_DEFAULT, BUILTIN_HEAP);
    if (!group->on || !heap || heap->bytes == UNAVAILABLE)
        return;
    struct row rest = *heap;
    for (const struct row *row = group->rows; row < group->rows + group->count; row++) {
        rest.bytes = value_subtract(rest.bytes, row->bytes);
        rest.blocks = value_subtract(rest.blocks, row->blocks);
        rest.resident = value_subtract(rest.resident, row->resident);
    }
    const struct row earlier = {
        .name = builtin_row_name(BUILTIN_EARLIER), .kind = ROW_TAG, .builtin = BUILTIN_EARLIER, .parent = NO_PARENT};
    if (rest.bytes > 0)
        add_present(provide_row(merge, id, &earlier), &rest);
}

/* Only the host's own counters have true peaks, and so give a bound. Readers bound the other rows by Heap and Total. */
static void finish_row(const struct merge *merge, enum group_id id, struct row *row, int64_t error)
{
    const struct group *group = &merge->sum.groups[id];
    const enum row_class class = gap_class_of(id, row);
    if (id >= GROUP_THREADS)
        row->peak_bound = UNAVAILABLE;
    if (!merge->sum.has_resident)
        row->resident = UNAVAILABLE;
    if (row->bytes == UNAVAILABLE || !(adds_up(id, group, row) || builtin_row_is_cgroup_usage(row->builtin)))
        return;
    row->peak = larger(row->peak, row->bytes);
    if (id == GROUP_PLATFORM && row->builtin == BUILTIN_TOTAL)
        row->peak_bound = bounded(row->bytes + merge->unseen_growth);
    if (error > 0 && (class & ROWS_RESIDENT)) {
        row->estimate = true;
        add_known(&row->error, smaller(error, larger(llabs(row->bytes), 1)));
    }
}

static void raise_peaks(struct row *to, const struct row *from)
{
    to->peak = larger(to->peak, from->peak);
    to->peak_bound = larger(to->peak_bound, from->peak_bound);
    if (to->peak_bound != UNAVAILABLE)
        to->peak_bound = larger(to->peak_bound, to->peak);
}

void merge_finish(struct merge *merge, const struct snapshot *before, int64_t error)
{
    for (enum group_id id = GROUP_DEFAULT; id <= GROUP_PLATFORM; id++)
        add_up_totals(merge, id);
    add_up_unused(merge);
    for (enum group_id id = GROUP_FIRST_SET; id < GROUP_MODULES; id++)
        add_up_set(merge, id);
    for (enum group_id id = 0; id < GROUP_COUNT; id++) {
        struct group *group = &merge->sum.groups[id];
        if (!group->on) { /* it may have the rows of members that have ended */
            group->count = 0;
            id_index_clear(&merge->rows[id]);
        }
        for (size_t i = 0; i < group->count; i++)
            finish_row(merge, id, &group->rows[i], error);
        for (size_t i = 0; i < before->groups[id].count; i++) {
            struct row *row = find_row(merge, id, before->groups[id].rows[i].name);
            if (row)
                raise_peaks(row, &before->groups[id].rows[i]);
        }
    }
}

void merge_give_peaks(const struct merge *merge, struct snapshot *snapshot)
{
    for (enum group_id id = 0; id < GROUP_COUNT; id++) {
        for (size_t i = 0; i < snapshot->groups[id].count; i++) {
            struct row *row = &snapshot->groups[id].rows[i];
            const struct row *latest = find_row(merge, id, row->name);
            if (latest)
                raise_peaks(row, latest);
        }
    }
}

void merge_free(struct merge *merge)
{
    snapshot_free(&merge->sum);
    for (enum group_id id = 0; id < GROUP_COUNT; id++) {
        id_index_free(&merge->rows[id]);
        mem_free(merge->row_maps[id].ids);
    }
    id_index_free(&merge->usages);
}
