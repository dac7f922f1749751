/* The cells of a time column that someone has added to a file in the engine's format. A date such as 01-02-03 has three
 * meanings, so all are followed until the column has shown which one holds. A zeroed one has seen no row. One thread
 * at a time. */
#ifndef CSV_READ_TIMES_H
#define CSV_READ_TIMES_H

#include "csv/read/packed_file.h"

struct csv_time_column {
    struct csv_time_reading {
        int64_t *times; /* of the rows before the fault */
        size_t count, capacity;
        enum csv_times kind;
        bool may_be_days;   /* it holds plain numbers, with no unit */
        char point;         /* the decimal mark of those numbers, or 0 */
        char assumed_point; /* the mark of a 1.250 that came before that was known, or 0 */
        int64_t assumed_line;
        int64_t clock, days; /* the latest time of day, and the midnights that it has passed */
        int64_t shortest_step, longest_step;
        int64_t fault_line; /* or 0 */
        const char *fault;
    } readings[CSV_DATE_ORDER_COUNT];
    char point_of_figures;
};

/* Call it for each record. `notation` has the column's unit, or 0, and the decimal mark of the figures.
 * Fails only when out of memory. */
bool csv_times_add(struct csv_time_column *column, struct csv_cell cell, struct csv_notation notation, int64_t line);

/* Whether each row is later than the one before. */
bool csv_times_rise(const struct csv_time_column *column);

/* Gives the table's records their times, or warns that the column of that name cannot. */
void csv_times_finish(const struct csv_time_column *column, struct csv_cell name, struct packed_file *table);

/* Leaves it zeroed. */
void csv_times_free(struct csv_time_column *column);

#endif
