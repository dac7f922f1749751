/* The highest rows of each tracker and tag set. */
#include "base/order.h"
#include "base/xalloc.h"
#include "export/html/section.h"

#include <stdlib.h>

/* A tracker has room for every tag that a program may register. A set can have 100,000 names. */
enum { MAX_TRACKER_ROWS = 4200, MAX_SET_ROWS = 500 };

static int highest_first(const void *a, const void *b)
{
    const struct capture_summary_row *first = a, *second = b;
    return COMPARE(second->peak, first->peak);
}

static json_t *describe_row(const struct html_capture *capture, enum group_id id, const struct capture_summary_row *row)
{
    return json_pack("{so so so so so sb sb so}", "name", json_text(row->name), "peak", json_integer_or_null(row->peak),
                     "time", html_peak_time(capture, id, row), "last", json_integer_or_null(row->last), "blocks",
                     json_integer_or_null(row->last_blocks), "estimate", row->estimate, "sampled", row->sampled, "gap",
                     html_gap(capture, id, row));
}

static void add_group(json_t *groups, const struct html_capture *capture, enum group_id id)
{
    const struct capture_summary_group *group = &capture->summary.groups[id];
    struct capture_summary_row *sorted = xalloc(group->count, sizeof *sorted);
    size_t count = 0;
    for (const struct capture_summary_row *row = group->rows; row < group->rows + group->count; row++)
        if (row->kind == ROW_TAG || row->kind == ROW_RESIDENT || row->parent != NO_PARENT)
            sorted[count++] = *row;
    qsort(sorted, count, sizeof *sorted, highest_first);

    const size_t most = id < GROUP_FIRST_SET ? MAX_TRACKER_ROWS : MAX_SET_ROWS, kept = count < most ? count : most;
    if (count > 0) {
        json_t *rows = json_array();
        for (size_t i = 0; i < kept; i++)
            json_push(rows, describe_row(capture, id, &sorted[i]));
        json_push(groups,
                  json_pack("{so so sI}", "name", html_group(id), "rows", rows, "leftOut", (json_int_t)(count - kept)));
    }
    free(sorted);
}

static json_t *describe(void *state, const struct html_capture *capture)
{
    (void)state;
    json_t *groups = json_array();
    for (enum group_id id = 0; id < GROUP_COUNT; id++)
        if (id != GROUP_SUMMARY && id != GROUP_OVERHEAD)
            add_group(groups, capture, id);
    return groups;
}

const struct html_section html_peaks = {.key = "peaks", .describe = describe};
