#include "export/html/section.h"

#include "base/clock.h"
#include "budget/upper_bound.h"
#include "snapshot/row_values.h"
#include "source/source_demands.h"

#include <ctype.h>
#include <stdio.h>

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
