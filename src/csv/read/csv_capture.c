#include "csv/read/csv_capture.h"

#include "base/clock.h"
#include "base/xalloc.h"
#include "snapshot/gap.h"

#include <string.h>

#define ENGINE_INTERVAL (5 * SECOND)

const struct csv_member *csv_capture_member(const struct csv_capture *capture, enum group_id group)
{
    for (const struct csv_member *member = capture->members; member < capture->members + capture->member_count;
         member++)
        if (member->packed->is_long || member->packed->group == group)
            return member;
    return NULL;
}

static bool has_row(const struct csv_member *member, enum group_id group, enum builtin_row id)
{
    for (size_t i = 0; member && i < member->packed->series_count; i++) {
        const struct csv_series *series = &member->packed->series[i];
        if (series->name && series->group == group && strcmp(series->name, builtin_row_name(id)) == 0)
            return true;
    }
    return false;
}

static size_t end_of(const struct csv_member *member)
{
    return csv_member_position(member, member->packed->record_count - 1) + 1;
}

/* A spreadsheet writes an empty row just as llmtop writes a missed snapshot. In Default such rows count if the file is
 * as llmtop wrote it, and in the others if the file would be too short without them. With no Default file, they count
 * in files that llmtop wrote. */
static bool keeps_blanks(const struct csv_member *member, const struct csv_member *default_member)
{
    const struct packed_file *packed = member->packed;
    if (member == default_member)
        return !packed->is_long && packed->ends_in_separator && has_row(member, GROUP_DEFAULT, BUILTIN_MAPPINGS);
    if (default_member)
        return packed->records[packed->record_count - 1].number + 1 < end_of(default_member);
    return packed->group >= GROUP_FIRST_SET || has_row(member, GROUP_PLATFORM, BUILTIN_SWAP);
}

static void line_up(struct csv_capture *capture)
{
    enum { MOST_MADE_UP = 16, FEW_CELLS = 1 << 22 };
    const struct csv_member *default_member = csv_capture_member(capture, GROUP_DEFAULT), *named = &capture->members[0];
    for (struct csv_member *member = capture->members; member < capture->members + capture->member_count; member++)
        if (member == default_member)
            member->keeps_blanks = keeps_blanks(member, default_member);
    for (struct csv_member *member = capture->members; member < capture->members + capture->member_count; member++)
        member->keeps_blanks = keeps_blanks(member, default_member);
    capture->first_position = (default_member ? default_member : named)->packed->records[0].number;
    capture->end_position =
        default_member && end_of(default_member) > end_of(named) ? end_of(default_member) : end_of(named);
    for (struct csv_member *member = capture->members; member < capture->members + capture->member_count; member++)
        member->is_filled_in = !member->packed->is_long && capture->end_position * member->packed->series_count <=
                                                               MOST_MADE_UP * member->packed->entry_count + FEW_CELLS;
}

static void set_clock(struct csv_capture *capture)
{
    capture->timed = NULL;
    capture->pid = 0;
    capture->start = 0;
    for (const struct csv_member *member = capture->members + capture->member_count; member-- > capture->members;) {
        const struct packed_file *packed = member->packed;
        capture->pid = packed->pid ? packed->pid : capture->pid;
        capture->start = packed->stamp != UNAVAILABLE ? packed->stamp : capture->start;
        if (packed->times != CSV_NO_TIMES && !member->keeps_blanks &&
            packed->records[0].number <= capture->first_position)
            capture->timed = member;
    }
    if (capture->timed && capture->timed->packed->times == CSV_DATES)
        capture->start = capture->timed->packed->records[0].time;
    if (capture->timed && !capture->timed->packed->is_long && capture->interval > 0)
        capture->timed = NULL;
}

static void clear_index(struct csv_capture *capture)
{
    row_index_free(&capture->index);
    for (size_t i = 0; i < capture->member_count; i++) {
        mem_free(capture->members[i].nodes);
        capture->members[i].nodes = NULL;
    }
    capture->value_count = 0;
    capture->gaps = 0;
    capture->omissions = (struct omissions){0};
}

bool csv_capture_index(struct csv_capture *capture, struct error *error)
{
    clear_index(capture);
    line_up(capture);
    set_clock(capture);
    const bool lacks_peaks = capture->members[0].packed->lacks_peaks;
    capture->index.dialect.from_android = capture->members[0].packed->from_android;
    capture->index.dialect.from_engine =
        lacks_peaks && !has_row(csv_capture_member(capture, GROUP_DEFAULT), GROUP_DEFAULT, BUILTIN_MAPPINGS);
    for (struct csv_member *member = capture->members; member < capture->members + capture->member_count; member++) {
        capture->gaps |= member->packed->gaps;
        omissions_add(&capture->omissions, &member->packed->omissions);
        member->first_value = capture->value_count;
        capture->value_count += member->packed->series_count * CSV_FIELD_COUNT;
        member->nodes = xalloc(member->packed->series_count, sizeof *member->nodes);
        if (!row_index_add(&capture->index, member->packed, member->nodes, error))
            return false;
    }
    row_index_finish(&capture->index);
    capture->peaks_sampled = lacks_peaks || capture->index.lacks_parents;
    return true;
}

void csv_capture_free(struct csv_capture *capture)
{
    clear_index(capture);
    for (size_t i = 0; i < capture->member_count; i++)
        packed_file_close(capture->members[i].packed);
}

int64_t csv_capture_time(const struct csv_capture *capture, size_t position)
{
    int64_t elapsed = 0;
    if (capture->timed) {
        const struct packed_file *packed = capture->timed->packed;
        const size_t wanted = position - packed->records[0].number;
        const size_t record = wanted < packed->record_count ? wanted : packed->record_count - 1;
        elapsed = packed->records[record].time - packed->records[0].time;
        position = wanted - record;
    }
    const int64_t interval = capture->interval > 0 ? capture->interval : ENGINE_INTERVAL;
    const int64_t room = CSV_LATEST_TIME - capture->start - elapsed;
    return (int64_t)position < room / interval || position == 0
               ? capture->start + elapsed + (int64_t)position * interval
               : CSV_LATEST_TIME;
}

void csv_capture_warn(const struct csv_capture *capture, struct snapshot *snapshot)
{
    for (enum gap_id id = GAP_NONE + 1; id < GAP_COUNT; id++)
        if (capture->gaps & gap_bit(id))
            gap_warn(snapshot, id);
    for (const struct csv_member *member = capture->members; member < capture->members + capture->member_count;
         member++) {
        const struct packed_file *packed = member->packed;
        const char *name = csv_file_name_of(packed->file.name).base;
        for (size_t i = 0; i < packed->warning_count && i < CSV_MAX_WARNINGS; i++)
            snapshot_warn(snapshot, "%s", packed->warnings[i].text);
        if (packed->warning_count > CSV_MAX_WARNINGS) {
            const size_t more = packed->warning_count - CSV_MAX_WARNINGS;
            snapshot_warn(snapshot, "There %s %zu more %s about %s", more == 1 ? "is" : "are", more,
                          more == 1 ? "warning" : "warnings", name);
        }
        const size_t end = end_of(member), written = end + packed->last_blanks;
        if (packed->cut_off || end > capture->end_position || written < capture->end_position)
            gap_note(snapshot, GAP_CUT_OFF);
        if (end > capture->end_position)
            snapshot_warn(snapshot, "Rows after the first %zu are left out of %s; open that file to see all %zu",
                          capture->end_position, name, end);
        else if (written < capture->end_position)
            snapshot_warn(snapshot, "There are no figures after row %zu of %zu in %s", end, capture->end_position,
                          name);
    }
}
