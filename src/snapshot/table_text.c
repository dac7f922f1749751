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

static struct sheet_text decimal(double value, int decimals, const char *unit)
{
    struct sheet_text out;
    if (fabs(value) >= HUGE_FIGURE)
        snprintf(out.text, sizeof out.text, "%.3g%s", value, unit);
    else
        snprintf(out.text, sizeof out.text, "%s", decimal_text(value, decimals, "", unit).text);
    return out;
}

static struct sheet_text number(double value, int decimals, const char *unit)
{
    return decimal(value, value == floor(value) ? 0 : decimals, unit);
}

static struct sheet_text length_of_time(double time)
{
    const double seconds = time / SECOND, hours = seconds / 3600;
    if (fabs(hours) >= 1)
        return fabs(hours) < 48 ? decimal(hours, 1, " h") : decimal(hours / 24, 1, " d");
    return fabs(time) < LONGEST_IN_MS ? decimal(time / MILLISECOND, 2, " ms") : decimal(seconds, 1, " s");
}

static struct sheet_text size(double bytes, const char *per)
{
    struct sheet_text out = decimal(bytes, 0, " B");
    if (fabs(bytes) < HUGE_FIGURE && fabs(bytes) >= 1)
        snprintf(out.text, sizeof out.text, "%s", quantity_text(QUANTITY_BYTES, llround(bytes)).text);
    snprintf(out.text + strlen(out.text), sizeof out.text - strlen(out.text), "%s", per);
    return out;
}

static struct sheet_text time_of_day(double moment)
{
    struct sheet_text out = {"n/a"};
    struct tm local;
    const int64_t milliseconds = moment >= 0 && moment < (double)INT64_MAX ? llround(moment / MILLISECOND) : -1;
    const time_t seconds = (time_t)(milliseconds / 1000);
    if (milliseconds >= 0 && localtime_r(&seconds, &local))
        snprintf(out.text, sizeof out.text, "%02d:%02d:%02d.%03d", local.tm_hour, local.tm_min, local.tm_sec,
                 (int)(milliseconds % 1000));
    return out;
}

struct sheet_text sheet_value_text(enum sheet_type type, double value)
{
    if (!isfinite(value))
        return (struct sheet_text){"n/a"};
    switch (type) {
    case SHEET_TIME:
        return length_of_time(value);
    case SHEET_BYTES:
        return size(value, "");
    case SHEET_BYTE_RATE:
        return size(value, "/s");
    case SHEET_RATIO:
        return decimal(100 * value, 1, "%");
    case SHEET_RATE:
        return decimal(value, 1, "/s");
    case SHEET_MOMENT:
        return time_of_day(value);
    default:
        return number(value, type == SHEET_COUNT ? 2 : 3, "");
    }
}

const char *sheet_cell_text(const struct sheet_cell *cell, struct sheet_text *room)
{
    if (!sheet_cell_is_known(cell))
        return cell->state == SHEET_BLANK ? "" : "n/a";
    if (cell->type == SHEET_TEXT)
        return cell->text;
    snprintf(room->text, sizeof room->text, "%s%.46s", cell->state == SHEET_ESTIMATE ? "~" : "",
             sheet_value_text(cell->type, cell->value).text);
    return room->text;
}

struct basis_text sheet_basis_text(const struct sheet_basis *basis)
{
    struct basis_text out;
    char window[64] = "", rate[64] = "";
    if (basis->window > 0)
        snprintf(window, sizeof window, ", over %s", decimal((double)basis->window / SECOND, 1, " s").text);
    if (basis->rate > 0)
        snprintf(rate, sizeof rate, ", %s", decimal(basis->rate, basis->rate < 10, " samples/s").text);
    snprintf(out.text, sizeof out.text, "%.40s%.40s%.40s", basis->scope, window, rate);
    if (!*basis->scope && *out.text)
        memmove(out.text, out.text + 2, strlen(out.text) - 1);
    return out;
}

struct basis_text sheet_heading_basis(const struct sheet *sheet)
{
    if (strcmp(sheet->name, "hitch") == 0 || strcmp(sheet->name, "frame") == 0)
        return (struct basis_text){"per thread"};
    return sheet_basis_text(&sheet->basis);
}

bool sheet_row_has_basis(const struct sheet_row *row)
{
    const struct sheet_basis *own = &row->basis, *usual = &row->sheet->basis;
    return own->window != usual->window || own->rate != usual->rate || strcmp(own->scope, usual->scope) != 0;
}
