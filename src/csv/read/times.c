#include "csv/read/times.h"

#include "base/clock.h"
#include "base/mem.h"

#include <stdlib.h>
#include <string.h>

#define DAY (24 * 3600 * SECOND)

static const char unknown_form[] = "is not times of one known form";
static const char open_mark[] = "may have thousands or decimals";

/* Thousands are usual in milliseconds, so there the figures' mark holds until the column shows its own. In seconds
 * 1.250 is read with decimals, which has to be borne out by the end. */
static enum csv_parse_result read_number(struct csv_time_reading *reading, struct csv_cell cell,
                                         struct csv_notation notation, int64_t *time)
{
    const bool is_fine = notation.unit <= MILLISECOND;
    if (reading->point || !is_fine)
        notation.point = reading->point;
    const enum csv_parse_result result = csv_cell_number(cell, &notation, time);
    reading->point = notation.point;
    if (result != CSV_AMBIGUOUS || is_fine)
        return result;
    if (!reading->assumed_point)
        reading->assumed_point = memchr(cell.text, '.', cell.length) ? '.' : ',';
    notation.point = reading->assumed_point;
    return csv_cell_number(cell, &notation, time);
}

/* A time of day, or the time since the start or the epoch. Gives what is wrong with the cell, or NULL. */
static const char *read_dateless(struct csv_time_reading *reading, struct csv_cell cell, struct csv_notation notation,
                                 int64_t *time)
{
    if (csv_cell_clock(cell, time)) {
        reading->days += *time < reading->clock - DAY / 2;
        reading->clock = *time;
        *time += reading->days < CSV_LATEST_TIME / DAY ? reading->days * DAY : 0;
        return NULL;
    }
    reading->may_be_days = notation.unit == 0;
    notation.unit = notation.unit ? notation.unit : SECOND;
    const enum csv_parse_result result = read_number(reading, cell, notation, time);
    if (result == CSV_AMBIGUOUS)
        return open_mark;
    return result == CSV_NUMBER && *time >= 0 && *time <= CSV_LATEST_TIME ? NULL : unknown_form;
}

/* The same for any cell. Where there is no date, one reading is enough. */
static const char *read_cell(struct csv_time_reading *reading, enum csv_date_order order, struct csv_cell cell,
                             struct csv_notation notation, int64_t *time)
{
    struct csv_date date;
    const bool is_date = csv_cell_date(cell, order, &date);
    if (is_date) {
        *time = date.time;
    } else {
        const char *fault = order == CSV_MONTH_FIRST ? read_dateless(reading, cell, notation, time) : unknown_form;
        if (fault)
            return fault;
    }
    const enum csv_times kind = is_date || *time > 1000000000 * SECOND ? CSV_DATES : CSV_ELAPSED;
    if (reading->count > 0 && kind != reading->kind)
        return unknown_form;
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

bool csv_times_add(struct csv_time_column *column, struct csv_cell cell, struct csv_notation notation, int64_t line)
{
    column->point_of_figures = notation.point;
    for (enum csv_date_order order = 0; order < CSV_DATE_ORDER_COUNT; order++) {
        struct csv_time_reading *reading = &column->readings[order];
        if (reading->fault)
            continue;
        if (!MEM_RESERVE(reading->times, reading->capacity, reading->count + 1))
            return false;
        reading->fault = read_cell(reading, order, cell, notation, &reading->times[reading->count]);
        if (reading->assumed_point && !reading->assumed_line)
            reading->assumed_line = line;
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

static bool begins_at_stamp(const struct csv_time_reading *reading, const struct packed_file *table)
{
    return table->stamp != UNAVAILABLE && llabs(reading->times[0] - table->stamp) < 2 * DAY; /* in any time zone */
}

/* A change of day that is read as one of year. The time of day may take up to a day off the step. */
static bool leaps_a_year(const struct csv_time_reading *reading)
{
    return reading->kind == CSV_DATES && reading->longest_step > 364 * DAY;
}

/* Where the date changes, it is a midnight or some days under the right order, and a far longer leap under another. */
static bool is_likelier(const struct csv_time_reading *one, const struct csv_time_reading *other,
                        const struct packed_file *table)
{
    if (one->fault || other->fault)
        return one->count > other->count;
    if (begins_at_stamp(one, table) != begins_at_stamp(other, table))
        return begins_at_stamp(one, table);
    return (one->longest_step < DAY / 2 && other->longest_step > DAY) ||
           (one->longest_step < 28 * DAY && leaps_a_year(other));
}

static bool are_spaced_alike(const struct csv_time_reading *one, const struct csv_time_reading *other)
{
    for (size_t i = 1; i < one->count; i++)
        if (one->times[i] - one->times[0] != other->times[i] - other->times[0])
            return false;
    return true;
}

/* A spreadsheet's bare date counts days from 1899. */
static bool may_count_days(const struct csv_time_reading *reading)
{
    enum { YEAR_2000 = 36526, YEAR_2100 = 73051 };
    return reading->may_be_days && reading->count > 1 && reading->times[0] >= YEAR_2000 * SECOND &&
           reading->times[reading->count - 1] < YEAR_2100 * SECOND;
}

/* Of the steps forward, so that neither a gap nor an early last row decides. */
static bool most_steps_are(const struct csv_time_reading *reading, int64_t least, int64_t most)
{
    int64_t lead = 0;
    for (size_t i = 1; i < reading->count; i++) {
        const int64_t step = reading->times[i] - reading->times[i - 1];
        if (step > 0)
            lead += step >= least && step <= most ? 1 : -1;
    }
    return lead > 0;
}

/* To the millisecond, as the further digits are noise. */
static int64_t date_of_days(int64_t as_seconds)
{
    enum { YEAR_1970 = 25569 };
    const int64_t time = (as_seconds - YEAR_1970 * SECOND) * (DAY / SECOND);
    return (time + MILLISECOND / 2) / MILLISECOND * MILLISECOND;
}

static void give_up(struct packed_file *table, struct csv_cell name, int64_t line, const char *fault)
{
    packed_file_warn(table, line, "Column '%s' %s, so --interval spaces the rows", csv_cell_excerpt(name).text, fault);
}

static const struct csv_time_reading *likeliest(const struct csv_time_column *column, const struct packed_file *table)
{
    const struct csv_time_reading *best = &column->readings[0];
    for (size_t i = 1; i < CSV_DATE_ORDER_COUNT; i++)
        if (is_likelier(&column->readings[i], best, table))
            best = &column->readings[i];
    return best;
}

void csv_times_finish(const struct csv_time_column *column, struct csv_cell name, struct packed_file *table)
{
    const struct csv_time_reading *chosen = likeliest(column, table);
    if (chosen->assumed_point && chosen->assumed_point != (chosen->point ? chosen->point : column->point_of_figures)) {
        give_up(table, name, chosen->assumed_line, open_mark);
        return;
    }
    if (chosen->fault) {
        give_up(table, name, chosen->fault_line, chosen->fault);
        return;
    }
    if (chosen->count == 0)
        return;
    if (chosen->count > 1 && chosen->longest_step == 0) {
        give_up(table, name, table->header_line, "never advances");
        return;
    }
    bool knows_date = chosen->kind == CSV_DATES;
    for (size_t i = 0; i < CSV_DATE_ORDER_COUNT; i++) {
        const struct csv_time_reading *rival = &column->readings[i];
        if (rival == chosen || is_likelier(chosen, rival, table))
            continue;
        if (!are_spaced_alike(chosen, rival)) {
            give_up(table, name, table->header_line, "leaves the order of day, month and year open");
            return;
        }
        knows_date &= chosen->times[0] == rival->times[0];
    }
    if (leaps_a_year(chosen)) {
        give_up(table, name, table->header_line, "leaps a year between two rows");
        return;
    }
    /* Days that are taken for seconds put the rows closer than frames, and the reverse puts them half a day apart. */
    const bool in_days = may_count_days(chosen) && !most_steps_are(chosen, SECOND / 2, INT64_MAX);
    if (in_days && !most_steps_are(chosen, 0, 4 * MILLISECOND)) {
        give_up(table, name, table->header_line, "may count days or seconds (save it as dates, or name it 'Seconds')");
        return;
    }
    table->times = knows_date || in_days ? CSV_DATES : CSV_ELAPSED;
    for (size_t i = 0; i < chosen->count; i++)
        table->records[i].time = in_days ? date_of_days(chosen->times[i]) : chosen->times[i];
}

void csv_times_free(struct csv_time_column *column)
{
    for (size_t i = 0; i < CSV_DATE_ORDER_COUNT; i++)
        mem_free(column->readings[i].times);
    *column = (struct csv_time_column){0};
}
