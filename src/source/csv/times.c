#include "source/csv/times.h"

#include "base/clock.h"
#include "base/mem.h"

#include <stdlib.h>
#include <string.h>

#define DAY (24 * 3600 * SECOND)

/* A time of day, or the time since the start or the epoch. */
static enum csv_times read_dateless(struct csv_time_reading *reading, struct csv_cell cell, int64_t unit, int64_t *time)
{
    if (csv_cell_clock(cell, time)) {
        reading->days += *time < reading->clock - DAY / 2;
        reading->clock = *time;
        *time += reading->days < CSV_LATEST_TIME / DAY ? reading->days * DAY : 0;
        return CSV_ELAPSED;
    }
    struct csv_notation notation = {.unit = unit, .point = memchr(cell.text, ',', cell.length) ? ',' : '.'};
    if (csv_cell_number(cell, &notation, time) != CSV_NUMBER || *time < 0 || *time > CSV_LATEST_TIME)
        return CSV_NO_TIMES;
    reading->may_be_days = unit == SECOND;
    return *time > 1000000000 * SECOND ? CSV_DATES : CSV_ELAPSED;
}

/* Gives what is wrong with the cell, or NULL. */
static const char *read_cell(struct csv_time_reading *reading, enum csv_date_order order, struct csv_cell cell,
                             int64_t unit, int64_t *time)
{
    struct csv_date date;
    const bool is_date = csv_cell_date(cell, order, &date);
    const enum csv_times kind = is_date ? CSV_DATES : read_dateless(reading, cell, unit, time);
    if (is_date)
        *time = date.time;
    if (kind == CSV_NO_TIMES || (reading->count > 0 && kind != reading->kind))
        return "is not times of one known form";
    reading->kind = kind;
    if (reading->count == 0)
        return NULL;
    const int64_t step = *time - reading->times[reading->count - 1];
    if (reading->count == 1 || step < reading->shortest_step)
        reading->shortest_step = step;
    if (step > reading->longest_step)
        reading->longest_step = step;
    if (step == 0 && is_date && !date.has_seconds)
        return "has lost its seconds";
    return step < 0 ? "goes back in time" : NULL;
}

bool csv_times_add(struct csv_time_column *column, struct csv_cell cell, int64_t unit, int64_t line)
{
    for (enum csv_date_order order = 0; order < CSV_DATE_ORDER_COUNT; order++) {
        struct csv_time_reading *reading = &column->readings[order];
        if (reading->fault)
            continue;
        if (!MEM_RESERVE(reading->times, reading->capacity, reading->count + 1))
            return false;
        reading->fault = read_cell(reading, order, cell, unit, &reading->times[reading->count]);
        if (reading->fault)
            reading->fault_line = line;
        else
            reading->count++;
    }
    return true;
}

bool csv_times_rise(const struct csv_time_column *column)
{
    for (size_t i = 0; i < CSV_DATE_ORDER_COUNT; i++)
        if (!column->readings[i].fault && column->readings[i].shortest_step > 0)
            return true;
    return false;
}

static bool begins_at_stamp(const struct csv_time_reading *reading, const struct csv_table *table)
{
    return table->stamp != UNAVAILABLE && llabs(reading->times[0] - table->stamp) < 2 * DAY; /* in any time zone */
}

/* Where the date changes, it is one midnight under the right order, and under the wrong one a leap of weeks. */
static bool is_likelier(const struct csv_time_reading *one, const struct csv_time_reading *other,
                        const struct csv_table *table)
{
    if (one->fault || other->fault)
        return one->count > other->count;
    if (begins_at_stamp(one, table) != begins_at_stamp(other, table))
        return begins_at_stamp(one, table);
    return one->longest_step < DAY / 2 && other->longest_step > DAY;
}

static bool are_spaced_alike(const struct csv_time_reading *one, const struct csv_time_reading *other)
{
    for (size_t i = 1; i < one->count; i++)
        if (one->times[i] - one->times[0] != other->times[i] - other->times[0])
            return false;
    return true;
}

/* A spreadsheet's bare date counts days from 1899. Taken for seconds, it gives rows that are closer than frames. */
static bool counts_days(const struct csv_time_reading *reading)
{
    enum { YEAR_2000 = 36526, YEAR_2100 = 73051 };
    return reading->may_be_days && reading->times[0] >= YEAR_2000 * SECOND &&
           reading->times[reading->count - 1] < YEAR_2100 * SECOND && reading->longest_step > 0 &&
           reading->longest_step < 4 * MILLISECOND;
}

/* To the millisecond, as the further digits are noise. */
static int64_t date_of_days(int64_t as_seconds)
{
    enum { YEAR_1970 = 25569 };
    const int64_t time = (as_seconds - YEAR_1970 * SECOND) * (DAY / SECOND);
    return (time + MILLISECOND / 2) / MILLISECOND * MILLISECOND;
}

static void give_up(struct csv_table *table, struct csv_cell name, int64_t line, const char *fault)
{
    csv_table_warn(table, line, "Column '%s' %s, so --interval spaces the rows", csv_cell_excerpt(name).text, fault);
}

void csv_times_finish(const struct csv_time_column *column, struct csv_cell name, struct csv_table *table)
{
    const struct csv_time_reading *month_first = &column->readings[CSV_MONTH_FIRST];
    const struct csv_time_reading *day_first = &column->readings[CSV_DAY_FIRST];
    const struct csv_time_reading *chosen = is_likelier(day_first, month_first, table) ? day_first : month_first;
    if (chosen->fault) {
        give_up(table, name, chosen->fault_line, chosen->fault);
        return;
    }
    if (chosen->count == 0)
        return;
    const bool in_doubt = chosen == month_first && !is_likelier(month_first, day_first, table);
    if (in_doubt && !are_spaced_alike(month_first, day_first)) {
        give_up(table, name, table->header_line, "may have the day or the month first");
        return;
    }
    const bool in_days = counts_days(chosen);
    const bool knows_date =
        in_days || (chosen->kind == CSV_DATES && !(in_doubt && month_first->times[0] != day_first->times[0]));
    table->times = knows_date ? CSV_DATES : CSV_ELAPSED;
    for (size_t i = 0; i < chosen->count; i++)
        table->records[i].time = in_days ? date_of_days(chosen->times[i]) : chosen->times[i];
}

void csv_times_free(struct csv_time_column *column)
{
    for (size_t i = 0; i < CSV_DATE_ORDER_COUNT; i++)
        mem_free(column->readings[i].times);
    *column = (struct csv_time_column){0};
}
