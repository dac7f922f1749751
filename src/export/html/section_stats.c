/* The highest that each value in the tables has been, under the name that a budget gives it. */
#include "export/html/section.h"

enum { MAX_STATS = 3000 };

static json_t *describe(void *state, const struct html_capture *capture)
{
    (void)state;
    const struct capture_summary_group *group = &capture->summary.groups[CAPTURE_SUMMARY_STATS];
    if (group->snapshot_count < 2)
        return json_null();
    const size_t kept = group->count < MAX_STATS ? group->count : MAX_STATS;
    json_t *rows = json_array();
    for (const struct capture_summary_row *row = group->rows; row < group->rows + kept; row++)
        json_push(rows, json_pack("{so so sb so}", "name", json_text(row->name), "peak",
                                  html_quantity(row->quantity, row->peak), "estimate", row->estimate, "time",
                                  html_time(capture, row->peak_time)));
    return json_pack("{so sI}", "rows", rows, "leftOut", (json_int_t)(group->count - kept));
}

const struct html_section html_stats = {.key = "stats", .describe = describe};
