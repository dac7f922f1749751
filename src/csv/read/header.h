/* The header of a file in the engine's format, and what the rows under it show of each column. One thread at a time. */
#ifndef CSV_READ_HEADER_H
#define CSV_READ_HEADER_H

#include "base/string_arena.h"
#include "csv/read/packed_file.h"

enum csv_role {
    CSV_VALUES,
    CSV_TIME,
    CSV_COUNTER,     /* numbers the rows */
    CSV_TAG_OR_TIME, /* which is refused */
};

enum csv_cell_form {
    CSV_CELL_OTHER,
    CSV_CELL_NUMERIC, /* it starts with a digit */
    CSV_CELL_COLON,   /* and has a colon, as 1:50 and "10:00 start" do */
    CSV_CELL_CLOCK,   /* a whole time of day, with or without a date */
};

struct csv_column {
    struct csv_cell name; /* with a terminator */
    int64_t time_unit;    /* from a time's name or the row of units, or 0 */
    enum csv_role role;
    enum csv_cell_form first_cell;
    bool has_value;
    bool may_be_time;   /* by its name and its first value, though it stands among the tags */
    int64_t words_line; /* where it first held words, or 0. A column of nothing but words is someone's notes. */
    const char *words;
};

/* Zeroed, it is empty. */
struct csv_header {
    struct csv_column *columns;
    size_t count;
    bool ends_with_separator;
    bool has_units;                       /* in a row under it */
    const struct csv_column *time_column; /* the column with that role that gives the times, or NULL */
    struct string_arena *text;
};

/* Adds a series for each column, as yet with no name. */
void csv_header_take(struct csv_header *header, struct packed_file *packed, const struct csv_row *row);

/* Names the series, once the rows are read and the widest of them is known. */
bool csv_header_finish(struct csv_header *header, struct packed_file *packed, size_t widest, struct error *error);

void csv_header_free(struct csv_header *header);

#endif
