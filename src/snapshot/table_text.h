/* A table's values as people read them, each with its unit, and the same in every locale. Safe on any thread. */
#ifndef SNAPSHOT_TABLE_TEXT_H
#define SNAPSHOT_TABLE_TEXT_H

#include "snapshot/format.h"
#include "snapshot/table.h"

/* "16.67 ms", "1.50 MiB", "12.5%", "60/s", or a local time of day. NAN is "n/a", and only zero reads 0. */
struct value_text table_value_text(enum table_type type, double value);

/* With "~" before an estimate, and "" for a blank. `room` holds the text unless the cell does. */
const char *table_cell_text(const struct table_cell *cell, struct value_text *room);

/* "process, over 1.0 s, 60 samples/s", or as much of it as there is to say. */
struct window_text {
    char text[128];
};

struct window_text table_window_text(const struct table_window *window);

/* The same for a table's heading. The heading of a single frame gives its length, and so no window. */
struct window_text table_heading_window(const struct table *table);

/* Whether the row's window differs from its table's. */
bool table_row_has_window(const struct table_row *row);

#endif
