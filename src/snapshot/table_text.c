#include "snapshot/table_text.h"

#include "base/clock.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

struct value_text table_value_text(enum table_type type, double value)
{
    if (!isfinite(value))
        return (struct value_text){"n/a"};
    switch (type) {
    case TABLE_TIME:
        return format_time(value);
    case TABLE_BYTES:
        return format_bytes(value, "");
    case TABLE_BYTE_RATE:
        return format_bytes(value, "/s");
    case TABLE_RATIO:
        return format_decimal(100 * value, 1, "%");
    case TABLE_RATE:
        return format_decimal(value, 1, "/s");
    case TABLE_MOMENT:
        return format_time_of_day(value);
    default:
        return format_decimal(value, value == floor(value) ? 0 : type == TABLE_COUNT ? 2 : 3, "");
    }
}

const char *table_cell_text(const struct table_cell *cell, struct value_text *room)
{
    if (!table_cell_is_known(cell))
        return cell->state == TABLE_BLANK ? "" : "n/a";
    if (cell->type == TABLE_TEXT)
        return cell->text;
    snprintf(room->text, sizeof room->text, "%s%.46s", cell->state == TABLE_ESTIMATE ? "~" : "",
             table_value_text(cell->type, cell->value).text);
    return room->text;
}

struct window_text table_window_text(const struct table_window *window)
{
    struct window_text out;
    char span[64] = "", rate[64] = "";
    if (window->length > 0)
        snprintf(span, sizeof span, ", over %s", format_decimal((double)window->length / SECOND, 1, " s").text);
    if (window->rate > 0)
        snprintf(rate, sizeof rate, ", %s", format_decimal(window->rate, window->rate < 10, " samples/s").text);
    snprintf(out.text, sizeof out.text, "%.40s%.40s%.40s", window->scope, span, rate);
    if (!*window->scope && *out.text)
        memmove(out.text, out.text + 2, strlen(out.text) - 1);
    return out;
}

struct window_text table_heading_window(const struct table *table)
{
    if (strcmp(table->name, "hitch") == 0 || strcmp(table->name, "frame") == 0)
        return (struct window_text){"per thread"};
    return table_window_text(&table->window);
}

bool table_row_has_window(const struct table_row *row)
{
    const struct table_window *own = &row->window, *usual = &row->table->window;
    return own->length != usual->length || own->rate != usual->rate || strcmp(own->scope, usual->scope) != 0;
}
