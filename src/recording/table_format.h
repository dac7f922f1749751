/* A table (snapshot/table.h) in a recording. It is a list of numbers, so that each snapshot's can be stored as
 * differences from the last. Like values stand together, so the values that never change make long runs that cost
 * nothing.
 *
 * The list is the head, then the columns, the rows, the cells and the points of the series. Each of those parts gives
 * its first field for all of its items, then its second, and so on. Cells go column by column. A point stands at its
 * number modulo their count, so it keeps its place while the series moves on.
 *
 * A text is its number plus one, or 0 if it is empty. A real is the bits of a double. */
#ifndef RECORDING_TABLE_FORMAT_H
#define RECORDING_TABLE_FORMAT_H

#include <stddef.h>
#include <stdint.h>

enum recorded_window { WINDOW_LENGTH, WINDOW_RATE /* a real */, WINDOW_SCOPE, WINDOW_FIELDS };

enum recorded_head {
    HEAD_COLUMNS, /* three counts */
    HEAD_ROWS,
    HEAD_POINTS,
    HEAD_NAME, /* five texts */
    HEAD_SUBJECT,
    HEAD_TITLE,
    HEAD_DESCRIPTION,
    HEAD_ROW_TITLE,
    HEAD_ORDER,
    HEAD_SERIES_TITLE,
    HEAD_SERIES_TYPE,
    HEAD_SERIES_FIRST,
    HEAD_SERIES_THRESHOLD, /* a real */
    HEAD_WINDOW,
    HEAD_FIELDS = HEAD_WINDOW + WINDOW_FIELDS,
};

enum recorded_column {
    RECORDED_NAME,
    RECORDED_TITLE,
    RECORDED_TYPE,
    RECORDED_IMPORTANCE,
    RECORDED_SUMS,
    COLUMN_FIELDS
};

enum recorded_row {
    TABLE_ROW_NAME,
    TABLE_ROW_LABEL,  /* empty if it is the name */
    TABLE_ROW_PARENT, /* so many rows back; 0 for none */
    TABLE_ROW_NOTE,
    TABLE_ROW_LINK,
    TABLE_ROW_TYPE,
    TABLE_ROW_SEVERITY,
    TABLE_ROW_FOLDED,
    TABLE_ROW_WINDOW, /* each field is 0 if it is the table's */
    TABLE_ROW_FIELDS = TABLE_ROW_WINDOW + WINDOW_FIELDS,
};

/* Of a cell or a point. The form is an enum table_state plus an enum recorded_form. Times and sizes are rounded. */
enum recorded_value { VALUE_FORM, VALUE_CONTENT, VALUE_FIELDS };
enum recorded_form { FORM_STATE_MASK = 7, FORM_WHOLE = 0, FORM_REAL = 8, FORM_TEXT = 16 };

/* A part of the list. */
struct recorded_part {
    size_t start, count;
};

struct recorded_parts {
    struct recorded_part columns, rows, cells, points;
    size_t end;
};

static inline struct recorded_parts recorded_parts_of(size_t columns, size_t rows, size_t points)
{
    struct recorded_parts parts = {.columns = {HEAD_FIELDS, columns}};
    parts.rows = (struct recorded_part){parts.columns.start + COLUMN_FIELDS * columns, rows};
    parts.cells = (struct recorded_part){parts.rows.start + TABLE_ROW_FIELDS * rows, columns * rows};
    parts.points = (struct recorded_part){parts.cells.start + VALUE_FIELDS * columns * rows, points};
    parts.end = parts.points.start + VALUE_FIELDS * points;
    return parts;
}

static inline size_t recorded_place(struct recorded_part part, size_t item, size_t field)
{
    return part.start + field * part.count + item;
}

static inline size_t recorded_cell(const struct recorded_parts *parts, size_t row, size_t column)
{
    return column * parts->rows.count + row;
}

/* The place of the series' value `index`, where `first` is the number of its value 0. */
static inline size_t recorded_point(const struct recorded_parts *parts, uint64_t first, size_t index)
{
    return (first % parts->points.count + index) % parts->points.count;
}

#endif
