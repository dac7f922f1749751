#include "budget/capture_summary.h"

#include "base/bounds.h"
#include "base/xalloc.h"
#include "budget/scan_rows.h"
#include "budget/upper_bound.h"
#include "frames/tables/per_second.h"
#include "scan/tables/scan_tables.h"
#include "snapshot/row_values.h"
#include "snapshot/stat_traits.h"

#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* The host counts the peaks of heap and external rows. It counts their blocks too, which the engine's CSV lacks. */
bool capture_summary_peak_is_counted(enum group_id group, const struct row *row)
{
    if (row->peak == UNAVAILABLE || row->blocks == UNAVAILABLE || row->derived)
        return false;
    if (group == GROUP_PLATFORM)
        return row->kind == ROW_INFO && row->parent != NO_PARENT;
    return group < GROUP_THREADS && !row->estimate && (row->kind == ROW_TAG || row->kind == ROW_INFO);
}

static void add_row(struct capture_summary_group *group, const struct row *row, uint32_t parent)
{
    XRESERVE(group->rows, group->capacity, group->count + 1);
    name_map_put(&group->names, row->name, group->count);
    const char *name = name_map_name(&group->names, group->count);
    const bool late = group->snapshot_count > 0 && row->kind != ROW_TOTAL;
    group->rows[group->count++] =
        (struct capture_summary_row){.name = name,
                                     .first = late && row->bytes != UNAVAILABLE ? 0 : UNAVAILABLE,
                                     .peak = UNAVAILABLE,
                                     .peak_bound = UNAVAILABLE,
                                     .peak_time = UNAVAILABLE,
                                     .allocated = UNAVAILABLE,
                                     .parent = parent,
                                     .kind = row->kind,
                                     .builtin = row->builtin};
}

/* Rows seldom move from one snapshot to the next, so the previous order saves hashing the name. */
static struct capture_summary_row *row_for(struct capture_summary_group *group, const struct row *row, size_t position)
{
    size_t index = group->latest[position];
    if ((index >= group->count || strcmp(group->rows[index].name, row->name) != 0) &&
        !name_map_get(&group->names, row->name, &index)) {
        index = group->count;
        add_row(group, row, row->parent < position ? group->latest[row->parent] : NO_PARENT);
    }
    group->latest[position] = (uint32_t)index;
    return &group->rows[index];
}

static void take_bound(struct capture_summary_row *kept, const struct row *row)
{
    kept->peak_bound = row->peak_bound == UNAVAILABLE ? UNAVAILABLE : larger(kept->peak_bound, row->peak_bound);
}

static void take_values(struct capture_summary_row *kept, const struct row *row, int64_t time)
{
    if (kept->first == UNAVAILABLE)
        kept->first = row->bytes;
    kept->last = row->bytes;
    kept->last_blocks = row->blocks;
    kept->last_is_estimate = row->estimate;
    kept->derived |= row->derived;
    kept->allocated = larger(kept->allocated, row->allocated);
    const int64_t peak = larger(row->peak, row->bytes);
    if (peak > kept->peak) {
        kept->peak = peak;
        kept->peak_time = time;
        kept->peak_is_estimate = row->estimate;
    }
    kept->estimate = kept->peak_is_estimate || kept->last_is_estimate;
}

/* Marks the previous snapshot's rows as gone; the rows of the new snapshot then overwrite that. */
static void begin_snapshot(struct capture_summary_group *group, size_t most_rows)
{
    XRESERVE(group->latest, group->latest_capacity, most_rows);
    for (size_t i = 0; i < group->latest_count; i++) {
        struct capture_summary_row *kept = &group->rows[group->latest[i]];
        kept->last = kept->unknown_if_absent ? UNAVAILABLE : 0;
        kept->last_blocks = kept->last_blocks == UNAVAILABLE ? UNAVAILABLE : 0;
    }
    group->latest_count = 0;
}

static struct capture_summary_row *next_row(struct capture_summary_group *group, const struct row *row,
                                            bool same_rows_version)
{
    const size_t position = group->latest_count++;
    return same_rows_version ? &group->rows[group->latest[position]] : row_for(group, row, position);
}

/* Of the rows that are measured, only the kernel's high-water mark of RSS knows what passed between two snapshots. */
static void take_row_in_range(const struct capture_summary *summary, struct capture_summary_row *kept, bool is_new,
                              const struct snapshot *snapshot, enum group_id id, const struct row *row)
{
    const bool is_mark = row->builtin == BUILTIN_WORKING_SET && row->peak != UNAVAILABLE;
    const bool counted =
        !snapshot->peaks_sampled && (is_mark || (capture_summary_peak_is_counted(id, row) && !snapshot->is_peak));
    const bool has_bound = counted || (!snapshot->peaks_sampled && (gap_class_of(id, row) & ROWS_OF_HEAP));
    const int64_t so_far = has_bound ? range_peak_so_far(snapshot, id, row, counted) : NO_CEILING;
    if (summary->snapshot_count == 1)
        kept->trace = range_trace_begin(row, so_far);
    else if (is_new && counted && row->kind == ROW_TAG && id != GROUP_SUMMARY &&
             summary->groups[id].snapshot_count + 1 == summary->snapshot_count)
        kept->trace = range_trace_begin_late(0);
    else if (is_new)
        kept->trace = range_trace_begin_late(has_bound && !is_mark ? summary->heap_before_range : NO_CEILING);
    const struct row in_range = range_trace_add(&kept->trace, row, so_far);
    take_values(kept, &in_range, snapshot->time);
    kept->peak_bound = has_bound ? larger(in_range.peak_bound, kept->peak) : UNAVAILABLE;
    kept->sampled = !capture_summary_bound_is_tight(kept);
}

/* The range may end in a ring sample, so a summary group or an asset may have peaked unseen. */
static void bound_by_early_end(const struct capture_summary *summary, struct capture_summary_row *kept,
                               const struct snapshot *snapshot, enum group_id id, const struct row *row)
{
    const bool is_needed = snapshot->time >= summary->early_end || !range_is_ring_sample(snapshot);
    const int64_t so_far = is_needed ? range_peak_so_far(snapshot, id, row, !snapshot->is_peak) : NO_CEILING;
    kept->peak_bound = larger(range_trace_add(&kept->trace, row, so_far).peak_bound, kept->peak);
    kept->sampled = !capture_summary_bound_is_tight(kept);
}

/* The snapshot of the heap's peak has the rows' peaks of the whole target, which may have come later. */
static struct row row_until_then(const struct snapshot *snapshot, enum group_id id, const struct row *row)
{
    struct row until_then = *row;
    if (snapshot->is_peak && !snapshot->peaks_sampled && (gap_class_of(id, row) & ROWS_OF_HEAP)) {
        until_then.peak_bound = capture_summary_peak_is_counted(id, row) ? row->peak : row->peak_bound;
        until_then.peak = row->bytes;
    }
    return until_then;
}

static void take_row(const struct capture_summary *summary, struct capture_summary_row *kept,
                     const struct snapshot *snapshot, enum group_id id, const struct row *row)
{
    const bool counted = capture_summary_peak_is_counted(id, row);
    take_values(kept, row, snapshot->time);
    take_bound(kept, row);
    kept->sampled = (!counted || snapshot->is_peak) && !capture_summary_bound_is_tight(kept);
    if (summary->early_end != 0 && counted && !snapshot->peaks_sampled && row->kind == ROW_TAG && id != GROUP_DEFAULT)
        bound_by_early_end(summary, kept, snapshot, id, row);
}

static void add_group(struct capture_summary *summary, const struct snapshot *snapshot, enum group_id id)
{
    struct capture_summary_group *group = &summary->groups[id];
    const struct group *from = &snapshot->groups[id];
    const bool same_rows_version = from->rows_version != 0 && from->rows_version == group->rows_version;
    begin_snapshot(group, from->count);
    for (size_t i = 0; i < from->count; i++) {
        const struct row row = row_until_then(snapshot, id, &from->rows[i]);
        const size_t known = group->count;
        struct capture_summary_row *kept = next_row(group, &row, same_rows_version);
        if (summary->begins_late)
            take_row_in_range(summary, kept, group->count > known, snapshot, id, &row);
        else
            take_row(summary, kept, snapshot, id, &row);
    }
    if (id >= GROUP_FIRST_SET) {
        const int64_t sum = snapshot_builtin_bytes(snapshot, GROUP_DEFAULT,
                                                   id < GROUP_FIRST_PLATFORM_SET ? BUILTIN_HEAP : BUILTIN_MAPPINGS);
        group->highest_sum = larger(group->highest_sum, sum);
    }
    group->rows_version = from->rows_version;
    group->snapshot_count++;
}

static enum quantity quantity_of(enum table_type type)
{
    if (type == TABLE_BYTES || type == TABLE_BYTE_RATE)
        return QUANTITY_BYTES;
    return type == TABLE_TIME ? QUANTITY_TIME : type == TABLE_RATIO ? QUANTITY_RATIO : QUANTITY_NUMBER;
}

static int64_t value_of(const struct table_cell *cell)
{
    if (!cell || !table_cell_is_number(cell))
        return UNAVAILABLE;
    const double value = cell->value * (quantity_of(cell->type) >= QUANTITY_NUMBER ? QUANTITY_ONE : 1);
    return llround(fmax(fmin(value, 0x1p62), -0x1p62));
}

/* The tables of a range's first snapshot are of the time before it. The longest frame and the number of hitches count
 * from the program's start. */
static void leave_out_earlier_time(struct range_trace *trace, struct row *row, bool is_first, bool is_count)
{
    if (is_first)
        trace->earlier_high = is_count ? row->bytes : row->peak;
    if (row->peak <= trace->earlier_high)
        row->peak = UNAVAILABLE;
    if (is_count)
        row->bytes = value_subtract(row->bytes, bounded(trace->earlier_high));
    else if (is_first)
        row->bytes = UNAVAILABLE;
}

/* Later tables reach back too: a window by a second or more, and the row Run to the start. */
static void hold_to_frames(const struct range_frames *frames, const struct snapshot *snapshot,
                           const struct stat_traits *traits, struct row *row)
{
    if (snapshot->started != frames->started)
        return;
    if (traits->is_longest_frame) {
        row->bytes = smaller(row->bytes, frames->longest);
        row->peak = smaller(row->peak, frames->longest);
    } else if (traits->class == ROWS_HITCHES && stat_longest_lost_frame(&snapshot->tables) != UNAVAILABLE) {
        row->bytes = smaller(row->bytes, frames->hitches * QUANTITY_ONE);
    }
}

static void add_table_row(struct capture_summary *summary, const struct table_row *from,
                          const struct snapshot *snapshot)
{
    struct capture_summary_group *group = &summary->groups[CAPTURE_SUMMARY_STATS];
    const struct table *table = from->table;
    const bool is_per_second = table_row_is_per_second(from);
    if (is_per_second && group->has_frames)
        return;
    for (size_t i = 0; i < table->column_count; i++) {
        const struct table_cell *cell = &from->cells[i];
        if (cell->state == TABLE_BLANK || cell->type == TABLE_TEXT || cell->type == TABLE_MOMENT)
            continue;
        char name[PATH_MAX];
        stat_name(name, sizeof name, from, i);
        const struct stat_traits *traits = stat_traits_of(name);
        const struct table_cell *peak = traits->is_longest_frame ? stat_longest_frame(&snapshot->tables) : NULL;
        struct row row = {.name = name,
                          .kind = ROW_TAG,
                          .parent = NO_PARENT,
                          .bytes = value_of(cell),
                          .peak = value_of(peak),
                          .allocated = UNAVAILABLE,
                          .blocks = UNAVAILABLE,
                          .estimate = cell->state == TABLE_ESTIMATE};
        struct capture_summary_row *kept = next_row(group, &row, false);
        if (summary->begins_late) {
            leave_out_earlier_time(&kept->trace, &row, summary->snapshot_count == 1, traits->class == ROWS_HITCHES);
            hold_to_frames(&summary->frames, snapshot, traits, &row);
        }
        take_values(kept, &row, snapshot->time);
        if (row.bytes == kept->peak)
            kept->peak_is_estimate = row.estimate;
        kept->estimate = kept->peak_is_estimate;
        kept->quantity = quantity_of(cell->type);
        kept->sampled = from->window.length == 0;
        kept->is_per_second = is_per_second;
        kept->unknown_if_absent = !traits->zero_if_absent;
    }
}

/* From the first frame on, per-second stats are per frame, so their earlier values no longer compare. */
static void begin_frames(struct capture_summary_group *group, int64_t time)
{
    group->has_frames = true;
    for (struct capture_summary_row *row = group->rows; row && row < group->rows + group->count; row++) {
        if (!row->is_per_second)
            continue;
        row->first = UNAVAILABLE;
        row->peak = 0;
        row->peak_time = time;
    }
}

static void add_tables(struct capture_summary *summary, const struct snapshot *snapshot)
{
    struct capture_summary_group *group = &summary->groups[CAPTURE_SUMMARY_STATS];
    const struct tables *tables = &snapshot->tables;
    size_t cells = 0;
    for (size_t i = 0; i < tables->count; i++)
        cells += tables->items[i]->row_count * tables->items[i]->column_count;
    if (!group->has_frames && tables_have_frames(tables))
        begin_frames(group, snapshot->time);
    begin_snapshot(group, cells);
    for (size_t i = 0; i < tables->count; i++)
        for (size_t row = 0; row < tables->items[i]->row_count && !table_has_stem(tables->items[i], SCAN_STEM); row++)
            add_table_row(summary, tables->items[i]->rows[row], snapshot);
    group->snapshot_count++;
}

/* Every later snapshot repeats a scan, which counts once. */
static void add_scan(struct capture_summary *summary, const struct snapshot *snapshot)
{
    const int64_t time = scan_time(&snapshot->tables, "Time");
    if (time == UNAVAILABLE || time == summary->scan_time)
        return;
    summary->scan_time = time;
    struct capture_summary_group *group = &summary->groups[CAPTURE_SUMMARY_SCAN];
    struct snapshot scan = {0};
    scan_rows_add(&scan, &snapshot->tables);
    const struct group *rows = &scan.groups[GROUP_DEFAULT];
    begin_snapshot(group, rows->count);
    for (const struct row *row = rows->rows; row < rows->rows + rows->count; row++)
        take_values(next_row(group, row, false), row, snapshot->time);
    group->snapshot_count++;
    snapshot_free(&scan);
}

/* A dead process shows the mappings that it ended with, beside the resident values of its last reading. */
static void note_reserved(struct capture_summary *summary, const struct snapshot *snapshot)
{
    const struct row *mappings = snapshot_builtin(snapshot, GROUP_DEFAULT, BUILTIN_MAPPINGS);
    if (!mappings || mappings->reserved == UNAVAILABLE)
        return;
    summary->reserved = mappings->reserved;
    if (mappings->bytes != UNAVAILABLE && snapshot->state != PROCESS_DEAD)
        summary->reserved_when_measured = mappings->reserved;
}

static void note_image(struct capture_summary *summary, const struct snapshot *snapshot)
{
    const struct capture_summary_row *heap = capture_summary_builtin(summary, GROUP_DEFAULT, BUILTIN_HEAP);
    if (summary->begins_late && summary->snapshot_count == 1) {
        const struct row *first = snapshot_builtin(snapshot, GROUP_DEFAULT, BUILTIN_HEAP);
        summary->heap_before_range = first && first->peak != UNAVAILABLE ? first->peak : NO_CEILING;
    }
    if (heap && snapshot->started != summary->started && !summary->has_bounds)
        summary->earlier_heap = bounded(heap->peak);
    const struct group *functions = &snapshot->groups[GROUP_FUNCTIONS];
    summary->has_bounds = functions->count > 0 && functions->rows[0].peak_bound != UNAVAILABLE;
    summary->started = snapshot->started;
}

void capture_summary_add(struct capture_summary *summary, const struct snapshot *snapshot)
{
    if (summary->snapshot_count++ == 0)
        summary->begin = snapshot->time;
    summary->end = snapshot->time;
    summary->pid = snapshot->pid;
    summary->killed = snapshot->state == PROCESS_DEAD;
    summary->peaks_sampled = snapshot->peaks_sampled;
    summary->longest_lost_frame = stat_longest_lost_frame(&snapshot->tables);
    note_reserved(summary, snapshot);
    note_image(summary, snapshot);
    summary->gaps |= snapshot->gaps;
    omissions_add(&summary->omissions, &snapshot->omissions);
    if (summary->gaps != 0)
        gap_gather_evidence(&summary->evidence, snapshot);
    snprintf(summary->program, sizeof summary->program, "%s", snapshot->program);
    for (enum group_id id = 0; id < GROUP_COUNT; id++)
        if (snapshot->groups[id].on)
            add_group(summary, snapshot, id);
    if (snapshot->tables.count > 0)
        add_tables(summary, snapshot);
    add_scan(summary, snapshot);
}

bool capture_summary_bound_is_tight(const struct capture_summary_row *row)
{
    return row->peak_bound != UNAVAILABLE && row->peak_bound <= bounded(row->peak) + HEAP_SLACK;
}

void capture_summary_free(struct capture_summary *summary)
{
    for (struct capture_summary_group *group = summary->groups; group < summary->groups + CAPTURE_SUMMARY_GROUPS;
         group++) {
        free(group->rows);
        free(group->latest);
        name_map_free(&group->names);
    }
    *summary = (struct capture_summary){0};
}

const struct capture_summary_row *capture_summary_find(const struct capture_summary *summary, size_t group,
                                                       const char *name)
{
    size_t index;
    return name_map_get(&summary->groups[group].names, name, &index) ? &summary->groups[group].rows[index] : NULL;
}

const struct capture_summary_row *capture_summary_builtin(const struct capture_summary *summary, size_t group,
                                                          enum builtin_row id)
{
    const struct capture_summary_row *row = capture_summary_find(summary, group, builtin_row_name(id));
    return row && row->builtin == id ? row : NULL;
}

/* CSV and older files have no parts, and a capture that was never measured has no values for them. */
static bool has_parts(const struct capture_summary_group *group)
{
    for (size_t i = 0; i < group->count; i++)
        if (group->rows[i].kind == ROW_PART && group->rows[i].last != UNAVAILABLE)
            return true;
    return false;
}

bool capture_summary_absence_is_zero(const struct capture_summary *summary, size_t group,
                                     const struct capture_summary_row *row)
{
    if (row->kind == ROW_PART)
        return has_parts(&summary->groups[group]);
    if (builtin_row_is_android(row->builtin)) {
        const struct capture_summary_row *measured_with_it =
            capture_summary_builtin(summary, group, BUILTIN_PROGRAM_SIZE);
        return measured_with_it && measured_with_it->last != UNAVAILABLE;
    }
    return !row->unknown_if_absent && (row->kind == ROW_TAG || row->parent != NO_PARENT);
}

const char *capture_summary_group_name(size_t group)
{
    if (group == CAPTURE_SUMMARY_SCAN)
        return "scan";
    return group == CAPTURE_SUMMARY_STATS ? "stat" : group_name((enum group_id)group);
}

bool capture_summary_find_group(const char *name, size_t length, size_t *group)
{
    for (size_t i = 0; i < CAPTURE_SUMMARY_GROUPS; i++) {
        if (strlen(capture_summary_group_name(i)) == length &&
            strncasecmp(capture_summary_group_name(i), name, length) == 0) {
            *group = i;
            return true;
        }
    }
    return false;
}

struct text capture_summary_group_list(void)
{
    struct text list = {""};
    for (size_t i = 0; i < CAPTURE_SUMMARY_GROUPS; i++)
        text_append(&list, "%s%s", i > 0 ? ", " : "", capture_summary_group_name(i));
    return list;
}
