#include "export/html/section.h"

#include "base/clock.h"
#include "budget/upper_bound.h"
#include "snapshot/row_values.h"
#include "source/source_demands.h"

#include <ctype.h>
#include <stdio.h>

/* One part in so many: a row's own peak is counted at other flushes than the heap's. */
enum { PEAK_TOLERANCE = 200 };

int64_t html_begin_time(const struct html_capture *capture)
{
    return source_is_event_log(capture->source) ? capture->snapshot.started : capture->summary.begin;
}

json_t *html_quantity(enum quantity quantity, int64_t value)
{
    return quantity == QUANTITY_BYTES || value == UNAVAILABLE ? json_integer_or_null(value)
                                                              : json_string(format_quantity(quantity, value).text);
}

json_t *html_time(const struct html_capture *capture, int64_t time)
{
    const int64_t since = value_subtract(time, html_begin_time(capture));
    return since == UNAVAILABLE ? json_null() : json_real((double)larger(since, 0) / SECOND);
}

/* The summary has only the first snapshot that knew of a peak. For code that may be the last, however early the peak.
 */
json_t *html_peak_time(const struct html_capture *capture, size_t group, const struct capture_summary_row *row)
{
    const struct snapshot *peak = html_moments_peak(&capture->moments);
    const bool is_code = group == GROUP_MODULES || group == GROUP_FUNCTIONS;
    if (row->peak == UNAVAILABLE)
        return json_null();
    if (peak && peak->time < row->peak_time && (is_code || group == GROUP_DEFAULT) &&
        snapshot_bytes(peak, (enum group_id)group, row->name) >= row->peak - row->peak / PEAK_TOLERANCE)
        return html_time(capture, peak->time);
    const bool is_unknown = is_code && row->peak_time == capture->summary.end && row->last < row->peak;
    return is_unknown ? json_null() : html_time(capture, row->peak_time);
}

json_t *html_group(size_t group)
{
    char title[64];
    snprintf(title, sizeof title, "%s", capture_summary_group_name(group));
    title[0] = (char)toupper((unsigned char)title[0]);
    return json_string(title);
}

json_t *html_gap(const struct html_capture *capture, size_t group, const struct capture_summary_row *row)
{
    const struct gap gap = upper_bound_by_gaps(&capture->summary, group, row);
    return gap.cause && row->peak != UNAVAILABLE ? json_text(gap.cause->text) : json_null();
}
