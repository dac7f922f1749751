#include "csv/read/times.h"

#include "base/clock.h"
#include "csv/read/date.h"

#include <stdlib.h>

struct look_ahead {
    struct csv_times *times;
    struct csv_date previous; /* of the row above; for the first row, the stamp in the file's name */
};

struct csv_times csv_times_start(const struct packed_file *packed, size_t column, struct csv_cell name, int64_t unit)
{
    return (struct csv_times){.packed = packed, .column = column, .name = name, .unit = unit, .orders = DATE_ANY_ORDER};
}

/* A row rules out the orders in which it is no date. If some order puts it within a day of the row above, as after a
 * midnight, it also rules out those that put it a month or a year away. */
static enum csv_step learn_from_row(void *context, const struct csv_row *row)
{
    struct look_ahead *ahead = context;
    struct csv_times *times = ahead->times;
    if (row->line <= times->packed->header_line)
        return CSV_GO_ON;
    const struct csv_cell cell = csv_row_cell(row, times->column);
    struct csv_notation notation = {SECOND, times->point};
    csv_cell_number(cell, &notation, &(int64_t){0});
    times->point = notation.point;

    const struct csv_date date = csv_date_read(cell, times->orders);
    unsigned near = 0;
    for (enum date_order order = 0; order < DATE_ORDER_COUNT; order++)
        if ((date.orders & ahead->previous.orders) >> order & 1)
            near |= (unsigned)(llabs(date.times[order] - ahead->previous.times[order]) < CSV_DAY) << order;
    if (date.orders) {
        times->orders = near ? near : date.orders;
        ahead->previous = date;
    }
    return times->point || __builtin_popcount(times->orders) == 1 ? CSV_ENOUGH : CSV_GO_ON;
}

/* Returns whether it is worth reading the cell again. A fault in the rows ahead is reported when they are reached. */
static bool look_ahead(struct csv_times *times)
{
    if (times->has_looked_ahead)
        return false;
    const int64_t stamp = times->packed->stamp;
    struct look_ahead ahead = {times,
                               {.orders = stamp == UNAVAILABLE ? 0 : DATE_ANY_ORDER, .times = {stamp, stamp, stamp}}};
    struct csv_file file = times->packed->file;
    file.progress = NULL;
    csv_read_rows(&file, learn_from_row, &ahead, &(struct error){0});
    return times->has_looked_ahead = true;
}

static bool refuse(const struct csv_times *times, const struct csv_row *row, const char *cause, struct error *error)
{
    csv_refuse(&times->packed->file, row->line, error, "column '%s' holds '%s', which %s",
               csv_cell_excerpt(times->name).text, csv_cell_excerpt(row->cells[times->column]).text, cause);
    return false;
}

static bool has_two_meanings(const struct csv_date *date, unsigned orders)
{
    for (enum date_order order = 0; order < DATE_ORDER_COUNT; order++)
        if (orders >> order & 1 && date->times[order] != date->times[__builtin_ctz(orders)])
            return true;
    return false;
}

bool csv_times_read_date(struct csv_times *times, const struct csv_row *row, struct csv_time *time, struct error *error)
{
    const struct csv_date date = csv_date_read(csv_row_cell(row, times->column), times->orders);
    while (has_two_meanings(&date, date.orders & times->orders))
        if (!look_ahead(times))
            return refuse(times, row,
                          "has two meanings, as no row settles the order of day, month and year; save the dates as "
                          "2026-12-25 08:00:05",
                          error);
    const unsigned orders = date.orders & times->orders;
    *time = (struct csv_time){.kind = CSV_NO_TIMES};
    if (orders) {
        *time = (struct csv_time){CSV_DATES, date.times[__builtin_ctz(orders)], !date.has_seconds};
        times->orders = orders;
    }
    return true;
}

/* The other columns' decimal mark serves until this column shows its own. But it makes no thousands of seconds: a
 * script that adds 1.250 to a file with decimal commas means decimals. */
static enum csv_parse_result read_number(struct csv_times *times, struct csv_cell cell, char values_point,
                                         int64_t *time)
{
    struct csv_notation notation = {times->unit ? times->unit : SECOND, times->point};
    if (!notation.point && (notation.unit <= MILLISECOND || memchr(cell.text, values_point, cell.length)))
        notation.point = values_point;
    const enum csv_parse_result result = csv_cell_number(cell, &notation, time);
    times->point = notation.point;
    return result;
}

/* A spreadsheet writes a date that has lost its format as the days since 1899. */
static bool may_count_days(int64_t as_seconds)
{
    enum { YEAR_2000 = 36526, YEAR_2100 = 73051 };
    return as_seconds >= YEAR_2000 * SECOND && as_seconds < YEAR_2100 * SECOND;
}

bool csv_times_read(struct csv_times *times, const struct csv_row *row, char values_point, struct csv_time *time,
                    struct error *error)
{
    const struct csv_cell cell = csv_row_cell(row, times->column);
    int64_t value;
    if (csv_date_read_clock(cell, &value)) {
        times->midnights += value < times->clock - CSV_DAY / 2 && times->midnights < CSV_LATEST_TIME / CSV_DAY;
        times->clock = value;
        *time = (struct csv_time){.kind = CSV_ELAPSED, .time = value + times->midnights * CSV_DAY};
        return true;
    }
    if (memchr(cell.text, ':', cell.length))
        return csv_times_read_date(times, row, time, error);

    enum csv_parse_result result;
    while ((result = read_number(times, cell, values_point, &value)) == CSV_AMBIGUOUS)
        if (!look_ahead(times))
            return refuse(times, row, "may have thousands or decimals; save the column with four decimals", error);
    if (times->unit == 0 && times->packed->record_count == 0 && may_count_days(value))
        return refuse(times, row,
                      "may count seconds or a spreadsheet's days; name the column 'Seconds', or save it as dates like "
                      "2026-12-25 08:00:05",
                      error);
    const enum csv_time_kind kind = value > 1000000000 * SECOND ? CSV_DATES : CSV_ELAPSED; /* Unix time, from 2001 */
    const bool is_time = result == CSV_NUMBER && value >= 0 && value <= CSV_LATEST_TIME;
    *time = (struct csv_time){.kind = is_time ? kind : CSV_NO_TIMES, .time = value};
    return true;
}
