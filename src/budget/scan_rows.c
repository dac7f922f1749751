#include "budget/scan_rows.h"

#include "attribution/function_sets.h"
#include "base/bounds.h"
#include "base/xalloc.h"
#include "scan/tables/scan_tables.h"

#include <stdlib.h>
#include <string.h>

#define LOST_BY_TAG "UnreachableByTag"

const struct gap_cause scan_rows_unscanned = {
    .name = "Unscanned",
    .text = "a process was not scanned",
    .remedy =
        "give --scan to 'llmtop run' and let every process exit by itself, or to 'check' or 'record' on a live PID"};

/* Each takes the rows that lie right under `parent` in a table, and names them under `prefix`. */
static const struct family {
    const char *prefix, *table, *parent, *column;
    bool is_lost;
    bool is_by_origin; /* so a block of an unknown origin may belong to any row */
} families[] = {
    {"", SCAN_STEM, NULL, "bytes", false, false},
    {SCAN_UNREACHABLE "/", SCAN_LEAKS, SCAN_UNREACHABLE, "bytes", true, true},
    {SCAN_POSSIBLY "/", SCAN_LEAKS, SCAN_POSSIBLY, "bytes", true, true},
    {LOST_BY_TAG "/", SCAN_LEAKS_TAGS, SCAN_UNREACHABLE, "bytes", true, true},
    {SCAN_REACHABLE "/", SCAN_PATHS, NULL, "bytes", false, true},
    {"Holders/", SCAN_HOLDERS, NULL, "bytes", false, false},
    {"Types/", SCAN_TYPES, NULL, "retained", false, false},
    {"Unused/", SCAN_UNUSED, NULL, "bytes", false, false},
    {"Unused/Pinned/", SCAN_UNUSED, "Pinned", "bytes", false, true},
};

static void add_family(struct snapshot *rows, const struct table *table, const struct family *family)
{
    const struct table_row *parent = family->parent ? table_find_row(table, family->parent) : NULL;
    if (family->parent && !parent)
        return;
    for (const struct table_row *from = NULL; (from = scan_next_child(table, parent, from));) {
        char *name = xformat("%s%s", family->prefix, from->name);
        struct row *row =
            snapshot_add_row_as(rows, GROUP_DEFAULT, snapshot_text(rows, name, strlen(name)), ROW_TAG, BUILTIN_NONE);
        row->bytes = scan_value(from, family->column);
        row->blocks = scan_value(from, "blocks");
        free(name);
    }
}

void scan_rows_add(struct snapshot *rows, const struct tables *tables)
{
    for (const struct family *family = families; family < families + COUNT_OF(families); family++)
        add_family(rows, scan_table(tables, family->table), family);
}

static bool has_prefix(const char *name, const char *prefix)
{
    return strncmp(name, prefix, strlen(prefix)) == 0;
}

/* NULL unless the name is that of a function or a tag. */
static const struct family *family_by_origin(const char *name)
{
    for (const struct family *family = families; family < families + COUNT_OF(families); family++)
        if (family->is_by_origin && has_prefix(name, family->prefix))
            return family;
    return NULL;
}

/* Without the tracker, or without tags, there is no such list. */
static bool is_listed(const struct capture_summary *summary, const char *prefix)
{
    const bool by_tag = strcmp(prefix, LOST_BY_TAG "/") == 0;
    const struct text name = text_format("%.*s", (int)strlen(prefix) - 1, prefix);
    const struct capture_summary_row *whole =
        capture_summary_find(summary, CAPTURE_SUMMARY_SCAN, by_tag ? SCAN_UNREACHABLE : name.text);
    const struct capture_summary_group *group = &summary->groups[CAPTURE_SUMMARY_SCAN];
    bool has_any = false;
    for (const struct capture_summary_row *row = group->rows; row < group->rows + group->count; row++)
        has_any |= has_prefix(row->name, prefix);
    return whole && (has_any || whole->peak == 0);
}

bool scan_rows_absence_is_zero(const struct capture_summary *summary, const char *glob)
{
    const struct family *family = family_by_origin(glob);
    return family && family->is_lost && is_listed(summary, family->prefix);
}

/* Such as (earlier), (others) and a wrapper's unsampled blocks. */
static bool is_unnamed(const char *name, const struct family *family)
{
    static const char *const names[] = {"(earlier)", "(unknown)", "(other)", SCAN_OTHERS};
    if (!has_prefix(name, family->prefix))
        return false;
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (strcmp(name + strlen(family->prefix), names[i]) == 0)
            return true;
    return strstr(name, UNSAMPLED_SUFFIX) != NULL;
}

static struct gap gap_of_unnamed(const struct capture_summary *summary, const struct capture_summary_row *row)
{
    static const struct gap_cause unnamed = {
        .name = "UnnamedBlocks",
        .text = "some blocks have no known function or tag",
        .remedy = "start the program with \"llmtop run --stacks '*'\", or limit the sum instead"};
    const struct family *family = family_by_origin(row->name);
    if (!family || is_unnamed(row->name, family))
        return (struct gap){0};
    const struct capture_summary_group *group = &summary->groups[CAPTURE_SUMMARY_SCAN];
    int64_t bytes = 0;
    for (const struct capture_summary_row *other = group->rows; other < group->rows + group->count; other++)
        if (is_unnamed(other->name, family))
            bytes = bounded(bytes + bounded(other->peak));
    return bytes > 0 ? (struct gap){&unnamed, bounded(row->peak) + bytes} : (struct gap){0};
}

static bool leaves_out_a_process(const struct omissions *omissions)
{
    const int64_t *ceilings = omissions->ceilings;
    return ceilings[OMISSION_BY_CHOICE] == 0 &&
           (ceilings[OMISSION_OTHER_HEAP] > 0 || ceilings[OMISSION_OTHER_RSS] > 0 || ceilings[OMISSION_UNTRACKED] > 0 ||
            ceilings[OMISSION_LOST_CHILD] > 0 || ceilings[OMISSION_BRIEF_RSS] > 0);
}

/* Whatever hides blocks from Heap without a bound hides them from the scan. */
struct gap scan_rows_gap(const struct capture_summary *summary, const struct capture_summary_row *row)
{
    static const struct gap_cause omitted = {.name = "EarlierBlocks",
                                             .text =
                                                 "older blocks were not scanned, as the allocator has no list of them",
                                             .remedy = "start the program with 'llmtop run'"};
    static const struct gap_cause left_out = {
        .name = "OtherScans",
        .text = "the run had other processes, whose scans are not judged here",
        .remedy = "give the budget to 'llmtop run --scan', or choose one process with --process"};
    if (capture_summary_find(summary, CAPTURE_SUMMARY_SCAN, SCAN_OMITTED))
        return (struct gap){&omitted, NO_CEILING};
    if (leaves_out_a_process(&summary->omissions))
        return (struct gap){&left_out, NO_CEILING};
    for (enum gap_id id = GAP_NONE + 1; id < GAP_CHILDREN; id++)
        if ((summary->gaps & gap_bit(id)) && (gap_cause(id)->unbounded & ROWS_HEAP))
            return (struct gap){gap_cause(id), NO_CEILING};
    return gap_of_unnamed(summary, row);
}
