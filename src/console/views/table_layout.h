/* Which of a table's columns fit a window. One thread at a time. */
#ifndef CONSOLE_VIEWS_TABLE_LAYOUT_H
#define CONSOLE_VIEWS_TABLE_LAYOUT_H

#include "session/tree/tree.h"
#include "snapshot/format.h"
#include "snapshot/table_text.h"

/* Widths, from left to right, each with the gap before it. That of a column which is left out is 0. */
struct table_layout {
    int name, cells[TABLE_MAX_COLUMNS], note;
    size_t sorted; /* the column, or NO_COLUMN */
};

/* For those lines of one table. No number is ever wider than its column. A width of 0 is no limit. */
struct table_layout table_layout_fit(const struct table *table, const struct line *lines, size_t count, size_t sorted,
                                     enum unit unit, int width);

int table_layout_width(const struct table_layout *layout);

/* As table_cell_text, with sizes in the unit if the user has chosen KiB or bytes, and thousands set apart. */
const char *cell_text(const struct table_cell *cell, enum unit unit, struct table_text *room);

/* What stands after a row's figures: its note, and its window if that is its own. */
struct error row_remark(const struct table_row *row);

#endif
