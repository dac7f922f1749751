#include "segment/part_rows.h"

#include "base/text.h"
#include "segment/rss/unused.h"
#include "snapshot/parts.h"

#include <string.h>

static const enum builtin_row wholes[FILE_KIND_COUNT] = {
    [FILE_LIBRARY] = BUILTIN_PROGRAM_SIZE, [FILE_MAPPED] = BUILTIN_MMIO};

static uint32_t index_of(const struct snapshot *snapshot, enum group_id group, enum builtin_row id)
{
    const struct row *row = snapshot_builtin(snapshot, group, id);
    return row ? (uint32_t)(row - snapshot->groups[group].rows) : NO_PARENT;
}

/* A part is as well known as its whole. */
static void show_part(struct snapshot *snapshot, enum group_id group, struct row *part, int64_t bytes, int64_t peak)
{
    const struct row *whole = &snapshot->groups[group].rows[part->parent];
    part->bytes = whole->bytes == UNAVAILABLE ? UNAVAILABLE : bytes;
    part->peak = larger(peak, part->bytes);
    part->estimate = whole->estimate;
}

static void add_file(struct snapshot *snapshot, enum group_id group, const struct file_rss *file)
{
    char label[TEXT_ESCAPED_SIZE(FILE_NAME_SIZE)];
    text_escape(label, sizeof label, file->name, strlen(file->name));
    const uint32_t whole = index_of(snapshot, group, wholes[file->kind]);
    struct row *row =
        whole == NO_PARENT ? NULL : parts_add(snapshot, group, whole, *label ? label : builtin_row_name(BUILTIN_OTHER));
    if (row)
        show_part(snapshot, group, row, file->bytes, file->peak);
}

static void add_unused_part(struct snapshot *snapshot, uint32_t whole, enum builtin_row id, int64_t bytes, int64_t peak)
{
    struct row *row = snapshot_add_builtin(snapshot, GROUP_DEFAULT, id);
    if (!row)
        return;
    row->parent = whole;
    show_part(snapshot, GROUP_DEFAULT, row, bytes, peak);
}

/* Where all of it has always been free memory, it needs no parts. */
static void add_unused(const struct rss_reading *measured, struct snapshot *snapshot)
{
    const struct rss_metric *untouched = &measured->metrics[METRIC_UNTOUCHED];
    const struct rss_metric *spare = &measured->metrics[METRIC_POOL_SPARE], *paused = &measured->metrics[METRIC_PAUSED];
    const uint32_t whole = index_of(snapshot, GROUP_DEFAULT, BUILTIN_FMALLOC_UNUSED);
    const bool has_pools = spare->bytes != UNAVAILABLE, has_pauses = !has_pools && paused->peak > 0;
    if (whole == NO_PARENT || untouched->bytes == UNAVAILABLE || (untouched->peak <= 0 && !has_pools && !has_pauses))
        return;
    const int64_t unused = snapshot->groups[GROUP_DEFAULT].rows[whole].bytes;
    add_unused_part(snapshot, whole, BUILTIN_UNUSED_FREE, unused_free_bytes(measured, unused),
                    measured->metrics[METRIC_FREE].peak);
    if (untouched->peak > 0)
        add_unused_part(snapshot, whole, BUILTIN_UNUSED_UNTOUCHED, -untouched->bytes, 0);
    if (has_pools)
        add_unused_part(snapshot, whole, BUILTIN_UNUSED_POOLS, spare->bytes, spare->peak);
    if (has_pauses)
        add_unused_part(snapshot, whole, BUILTIN_UNUSED_PAUSED, paused->bytes, paused->peak);
}

/* Unless the program reports its blocks by hand, none is counted, and nobody knows how much of the arenas is free. */
static bool add_own_malloc(struct snapshot *snapshot)
{
    const uint32_t whole = index_of(snapshot, GROUP_DEFAULT, BUILTIN_FMALLOC_UNUSED);
    const struct row *heap = snapshot_builtin(snapshot, GROUP_DEFAULT, BUILTIN_HEAP);
    if (whole == NO_PARENT || !heap || heap->peak > 0)
        return false;
    const struct row unused = snapshot->groups[GROUP_DEFAULT].rows[whole];
    if (unused.peak > 0)
        add_unused_part(snapshot, whole, BUILTIN_UNUSED_OWN_MALLOC, unused.bytes, unused.peak);
    return true;
}

/* The files are the last rows of Platform, in the list's order. */
void part_rows_add(const struct rss_reading *measured, bool has_own_malloc, struct snapshot *snapshot)
{
    if (!has_own_malloc || !add_own_malloc(snapshot))
        add_unused(measured, snapshot);
    for (size_t i = 0; i < measured->files.count; i++) {
        add_file(snapshot, GROUP_DEFAULT, &measured->files.items[i]);
        add_file(snapshot, GROUP_PLATFORM, &measured->files.items[i]);
    }
}

static void add_caller(const struct file_caller *caller, uint32_t row, const struct section_copy *accounts,
                       const struct stack_table *code, struct snapshot *snapshot)
{
    const struct wire_account *account =
        caller->account < accounts->count ? section_item(accounts, caller->account) : NULL;
    if (!account || account->key.kind != WIRE_ACCOUNT_MAPPING || account->key.site >= code->site_count ||
        account->key.stack >= code->stack_count)
        return;
    const int64_t whole = snapshot->groups[GROUP_PLATFORM].rows[row].bytes;
    const struct site_usage usage = {.row = row,
                                     .site = account->key.site,
                                     .stack = account->key.stack,
                                     .kind = USAGE_MAPPING,
                                     .bytes = smaller(caller->bytes, whole),
                                     .blocks = caller->mappings,
                                     .reserved = caller->reserved};
    snapshot_add_site_usage(snapshot, &usage);
}

void part_rows_add_callers(const struct rss_reading *measured, const struct section_copy *accounts,
                           const struct stack_table *code, struct snapshot *snapshot)
{
    const struct file_list *files = &measured->files;
    for (size_t i = 0; i < files->count && !snapshot->out_of_memory; i++) {
        const uint32_t row = (uint32_t)(snapshot->groups[GROUP_PLATFORM].count - files->count + i);
        for (size_t k = 0; k < files->items[i].caller_count; k++)
            add_caller(&files->items[i].callers[k], row, accounts, code, snapshot);
    }
}
