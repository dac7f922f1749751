/* What was captured, its totals, and its warnings. */
#include "base/iso_time.h"
#include "base/mem.h"
#include "export/html/section.h"
#include "source/range_source.h"
#include "source/source_demands.h"

#include <string.h>

static json_t *describe_totals(const struct html_capture *capture)
{
    static const enum group_id trackers[] = {GROUP_DEFAULT, GROUP_PLATFORM};
    json_t *totals = json_array();
    for (const enum group_id *id = trackers; id < trackers + COUNT_OF(trackers); id++) {
        const struct capture_summary_group *group = &capture->summary.groups[*id];
        for (const struct capture_summary_row *row = group->rows; row < group->rows + group->count; row++) {
            if (row->kind != ROW_TOTAL && (row->kind != ROW_INFO || row->parent != NO_PARENT))
                continue;
            json_push(totals,
                      json_pack("{so so sb so so so so sb so}", "group", html_group(*id), "name", json_text(row->name),
                                "information", row->kind == ROW_INFO, "first", json_integer_or_null(row->first), "last",
                                json_integer_or_null(row->last), "peak", json_integer_or_null(row->peak), "time",
                                html_peak_time(capture, *id, row), "estimate", row->estimate, "gap",
                                html_gap(capture, *id, row)));
        }
    }
    return totals;
}

static json_t *describe(void *state, const struct html_capture *capture)
{
    (void)state;
    const struct snapshot *snapshot = &capture->snapshot;
    const struct capture_summary *summary = &capture->summary;
    const char *slash = strrchr(capture->target, '/'); /* The folder means nothing to the page's reader. */
    char began[ISO_TIME_SIZE];
    /* Logs and CSV files name neither their program nor how it ended. CSV without a date begins at the epoch. */
    const bool is_log = source_is_event_log(capture->source), nameless = is_log || snapshot->from_csv;
    const char *ending = snapshot->stopped ? "stopped" : process_state_name(snapshot->state);
    const struct range *range = source_range(capture->source);
    return json_pack("{so so so si ss? so ss? so sI so so sb sb}", "range",
                     json_text(range && !range->is_moment ? range->words.text : ""), "target",
                     json_text(slash ? slash + 1 : capture->target), "program",
                     json_text(nameless ? "" : snapshot->program), "pid", (int)snapshot->pid, "state",
                     nameless ? NULL : ending, "allocator", json_text(snapshot->allocator), "began",
                     snapshot->started == 0 ? NULL : iso_time(began, html_begin_time(capture)), "duration",
                     html_time(capture, summary->end), "snapshots", (json_int_t)summary->snapshot_count, "totals",
                     describe_totals(capture), "warnings", json_texts(snapshot->warnings, snapshot->warning_count),
                     "isLog", is_log, "timesAssumed", snapshot->times_assumed);
}

const struct html_section html_summary = {.key = "summary", .describe = describe};
