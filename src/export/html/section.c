#include "export/html/section.h"

#include "base/clock.h"
#include "base/text_sanitize.h"
#include "snapshot/row_values.h"
#include "source/source_demands.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

int64_t html_begin_time(const struct html_capture *capture)
{
    return source_is_event_log(capture->source) ? capture->moment.started : capture->summary.begin;
}

json_t *html_text(const char *text)
{
    return html_text_part(text, strlen(text));
}

json_t *html_text_part(const char *text, size_t length)
{
    char mended[2048];
    text_sanitize(mended, sizeof mended, text, length);
    return json_string(mended);
}

json_t *html_quantity(enum quantity quantity, int64_t figure)
{
    return quantity == QUANTITY_BYTES || figure == UNAVAILABLE ? html_figure(figure)
                                                               : json_string(quantity_text(quantity, figure).text);
}

json_t *html_figure(int64_t figure)
{
    return figure == UNAVAILABLE ? json_null() : json_integer(figure);
}

json_t *html_time(const struct html_capture *capture, int64_t time)
{
    const int64_t since = value_subtract(time, html_begin_time(capture));
    return since == UNAVAILABLE ? json_null() : json_real((double)value_max(since, 0) / SECOND);
}

json_t *html_group(size_t group)
{
    char title[64];
    snprintf(title, sizeof title, "%s", capture_summary_group_name(group));
    title[0] = (char)toupper((unsigned char)title[0]);
    return json_string(title);
}

json_t *html_append(json_t *array, json_t *value)
{
    if (json_array_append_new(array, value) == 0)
        return array;
    json_decref(array);
    return NULL;
}
