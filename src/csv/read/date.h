/* Dates and times of day, as spreadsheets and scripts write them in a cell. Any thread. */
#ifndef CSV_READ_DATE_H
#define CSV_READ_DATE_H

#include "csv/read/cell.h"

/* The ways to read a date such as 01-02-03. A set of them is a mask with a bit for each. */
enum date_order { DATE_MONTH_FIRST, DATE_DAY_FIRST, DATE_YEAR_FIRST, DATE_ORDER_COUNT };
enum { DATE_ANY_ORDER = (1 << DATE_ORDER_COUNT) - 1 };

struct csv_date {
    unsigned orders;                 /* in which the cell is a date; 0 if it is none */
    int64_t times[DATE_ORDER_COUNT]; /* nanoseconds since the epoch, for each of `orders` */
    bool has_seconds;
};

/* A date from 1970 on with a time of day, in UTC unless it has an offset. It is read in those orders alone. */
struct csv_date csv_date_read(struct csv_cell cell, unsigned orders);

/* H:MM:SS with no date, perhaps with AM or PM, as nanoseconds. */
bool csv_date_read_clock(struct csv_cell cell, int64_t *time);

#endif
