/* A sheet's figures as people read them, each with its unit, and the same in every locale. Safe on any thread. */
#ifndef SNAPSHOT_TABLE_TEXT_H
#define SNAPSHOT_TABLE_TEXT_H

#include "snapshot/table.h"

struct sheet_text {
    char text[48];
};

/* "16.67 ms", "1.50 MiB", "12.5%", "60/s", or a moment's local time of day. NAN is "n/a", and only zero reads 0. */
struct sheet_text sheet_value_text(enum sheet_type type, double value);

/* With "~" before an estimate, and "" for a blank. `room` holds the text unless the cell does. */
const char *sheet_cell_text(const struct sheet_cell *cell, struct sheet_text *room);

/* "process, over 1.0 s, 60 samples/s", or as much of it as there is to say. */
struct basis_text {
    char text[128];
};

struct basis_text sheet_basis_text(const struct sheet_basis *basis);

/* The same for a sheet's heading. That of one frame has the frame's length already, so it leaves the window out. */
struct basis_text sheet_heading_basis(const struct sheet *sheet);

/* Whether the row's basis is another than its sheet's. */
bool sheet_row_has_basis(const struct sheet_row *row);

#endif
