/* Tells the tags of a file in the engine's format from the times and row numbers that someone has added. It goes by a
 * column's name, place and first cell. One thread at a time. */
#ifndef CSV_READ_ROLES_H
#define CSV_READ_ROLES_H

#include "csv/read/header.h"

/* Takes the times' units from a row of units. Refuses a unit that contradicts a name. */
enum csv_step csv_roles_take_units(struct csv_header *header, const struct csv_file *file, const struct csv_row *row,
                                   struct error *error);

/* Gives each column its role, and chooses the time column. `row` is the first row of values. */
void csv_roles_find(struct csv_header *header, const struct packed_file *packed, const struct csv_row *row);

/* For a column that holds no tag. Refuses a cell that shows a row of sums, or a tag with a typing error above it. */
enum csv_step csv_roles_check_cell(const struct csv_column *column, struct csv_cell cell, const struct csv_file *file,
                                   int64_t line, struct error *error);

#endif
