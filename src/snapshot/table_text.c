#include "snapshot/table_text.h"

#include "base/clock.h"
#include "snapshot/quantity.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

/* From here on a double has no fraction, and may not fit a whole number. */
#define HUGE_FIGURE 1e15

/* Up to here times stay in milliseconds, so that those of a column compare at a glance. */
#define LONGEST_IN_MS (10 * SECOND)

static struct table_text decimal(double value, int decimals, const char *unit)
{
    struct table_text out;
    if (fabs(value) >= HUGE_FIGURE)
        snprintf(out.text, sizeof out.text, "%.3g%s", value, unit);
    else
        snprintf(out.text, sizeof out.text, "%s", decimal_text(value, decimals, "", unit).text);
    return out;
}

static struct table_text number(double value, int decimals, const char *unit)
{
    return decimal(value, value == floor(value) ? 0 : decimals, unit);
}

static struct table_text length_of_time(double time)
{
    const double seconds = time / SECOND, hours = seconds / 3600;
    if (fabs(hours) >= 1)
        return fabs(hours) < 48 ? decimal(hours, 1, " h") : decimal(hours / 24, 1, " d");
    return fabs(time) < LONGEST_IN_MS ? decimal(time / MILLISECOND, 2, " ms") : decimal(seconds, 1, " s");
}

static struct table_text size(double bytes, const char *per)
{
    struct table_text out = decimal(bytes, 0, " B");
    if (fabs(bytes) < HUGE_FIGURE && fabs(bytes) >= 1)
        snprintf(out.text, sizeof out.text, "%s", quantity_text(QUANTITY_BYTES, llround(bytes)).text);
    snprintf(out.text + strlen(out.text), sizeof out.text - strlen(out.text), "%s", per);
    return out;
}

static struct table_text time_of_day(double moment)
{
    struct table_text out = {"n/a"};
    struct tm local;
    const int64_t milliseconds = moment >= 0 && moment < (double)INT64_MAX ? llround(moment / MILLISECOND) : -1;
    const time_t seconds = (time_t)(milliseconds / 1000);
    if (milliseconds >= 0 && localtime_r(&seconds, &local))
        snprintf(out.text, sizeof out.text, "%02d:%02d:%02d.%03d", local.tm_hour, local.tm_min, local.tm_sec,
                 (int)(milliseconds % 1000));
    return out;
}

struct table_text table_value_text(enum table_type type, double value)
{
    if (!isfinite(value))
        return (struct table_text){"n/a"};
    switch (type) {
    case TABLE_TIME:
        return length_of_time(value);
    case TABLE_BYTES:
        return size(value, "");
    case TABLE_BYTE_RATE:
        return size(value, "/s");
    case TABLE_RATIO:
        return decimal(100 * value, 1, "%");
    case TABLE_RATE:
        return decimal(value, 1, "/s");
    case TABLE_MOMENT:
        return time_of_day(value);
    default:
        return number(value, type == TABLE_COUNT ? 2 : 3, "");
    }
}

const char *table_cell_text(const struct table_cell *cell, struct table_text *room)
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
    if (window->window > 0)
        snprintf(span, sizeof span, ", over %s", decimal((double)window->window / SECOND, 1, " s").text);
    if (window->rate > 0)
        snprintf(rate, sizeof rate, ", %s", decimal(window->rate, window->rate < 10, " samples/s").text);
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
    return own->window != usual->window || own->rate != usual->rate || strcmp(own->scope, usual->scope) != 0;
}
