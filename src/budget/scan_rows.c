#include "budget/scan_rows.h"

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
} families[] = {
    {"", SCAN_STEM, NULL, "bytes", false},
    {SCAN_UNREACHABLE "/", SCAN_LEAKS, SCAN_UNREACHABLE, "bytes", true},
    {SCAN_POSSIBLY "/", SCAN_LEAKS, SCAN_POSSIBLY, "bytes", true},
    {LOST_BY_TAG "/", SCAN_LEAKS_TAGS, SCAN_UNREACHABLE, "bytes", true},
    {SCAN_REACHABLE "/", SCAN_PATHS, NULL, "bytes", false},
    {"Holders/", SCAN_HOLDERS, NULL, "bytes", false},
    {"Types/", SCAN_TYPES, NULL, "retained", false},
    {"Unused/", SCAN_UNUSED, NULL, "bytes", false},
    {"Unused/Pinned/", SCAN_UNUSED, "Pinned", "bytes", false},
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

/* Blocks without a name, or summed up with others, may be the ones that the glob means. */
static bool all_have_names(const struct capture_summary *summary, const char *prefix)
{
    const bool by_tag = strcmp(prefix, LOST_BY_TAG "/") == 0;
    const struct text name = text_format("%.*s", (int)strlen(prefix) - 1, prefix);
    const struct capture_summary_row *whole =
        capture_summary_find(summary, CAPTURE_SUMMARY_SCAN, by_tag ? SCAN_UNREACHABLE : name.text);
    const struct capture_summary_group *group = &summary->groups[CAPTURE_SUMMARY_SCAN];
    bool has_any = false;
    for (const struct capture_summary_row *row = group->rows; row < group->rows + group->count; row++) {
        if (strncmp(row->name, prefix, strlen(prefix)) != 0)
            continue;
        if (row->name[strlen(prefix)] == '(')
            return false;
        has_any = true;
    }
    return whole && (has_any || whole->peak == 0);
}

bool scan_rows_absence_is_zero(const struct capture_summary *summary, const char *glob)
{
    for (const struct family *family = families; family < families + COUNT_OF(families); family++)
        if (family->is_lost && strncmp(glob, family->prefix, strlen(family->prefix)) == 0)
            return all_have_names(summary, family->prefix);
    return false;
}

static bool leaves_out_a_process(const struct omissions *omissions)
{
    const int64_t *ceilings = omissions->ceilings;
    return ceilings[OMISSION_BY_CHOICE] == 0 &&
           (ceilings[OMISSION_OTHER_HEAP] > 0 || ceilings[OMISSION_OTHER_RSS] > 0 || ceilings[OMISSION_UNTRACKED] > 0 ||
            ceilings[OMISSION_LOST_CHILD] > 0 || ceilings[OMISSION_BRIEF_RSS] > 0);
}

/* Whatever hides blocks from Heap without a bound hides them from the scan. */
struct gap scan_rows_gap(const struct capture_summary *summary)
{
    static const struct gap_cause left_out = {
        .name = "OtherScans",
        .text = "the run had other processes, whose scans are not judged here",
        .remedy = "give the budget to 'llmtop run --scan', or choose one process with --process"};
    if (leaves_out_a_process(&summary->omissions))
        return (struct gap){&left_out, NO_CEILING};
    for (enum gap_id id = GAP_NONE + 1; id < GAP_CHILDREN; id++)
        if ((summary->gaps & gap_bit(id)) && (gap_cause(id)->unbounded & ROWS_HEAP))
            return (struct gap){gap_cause(id), NO_CEILING};
    return (struct gap){0};
}
