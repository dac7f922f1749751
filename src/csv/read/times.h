/* Reads the time column of a CSV file, a row at a time. A cell with two meanings, such as 01/02/2026 or 1.250, is
 * settled by the rest of the column, or else refused. One thread at a time. */
#ifndef CSV_READ_TIMES_H
#define CSV_READ_TIMES_H

#include "csv/read/packed_file.h"

struct csv_times {
    const struct packed_file *packed;
    size_t column;
    struct csv_cell name;
    int64_t unit; /* of plain numbers, or 0 if the file does not say */

    unsigned orders; /* a mask of the date orders that are still possible */
    char point;      /* the column's decimal mark, or 0 */
    bool has_looked_ahead;
    int64_t clock, midnights; /* the latest time of day, and the days that have passed */
};

struct csv_times csv_times_start(const struct packed_file *packed, size_t column, struct csv_cell name, int64_t unit);

struct csv_time {
    enum csv_time_kind kind; /* CSV_NO_TIMES for a cell that is no time */
    int64_t time;
    bool lacks_seconds; /* of a date */
};

/* Both fail only for a cell with two meanings. The first takes only a date. The second also takes a time of day or a
 * number; `values_point` is the decimal mark of the other columns, or 0. */
bool csv_times_read_date(struct csv_times *times, const struct csv_row *row, struct csv_time *time,
                         struct error *error);
bool csv_times_read(struct csv_times *times, const struct csv_row *row, char values_point, struct csv_time *time,
                    struct error *error);

#endif
