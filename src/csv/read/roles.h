/* Which columns of a file in the engine's format someone has added, and which of those gives the times. It goes by
 * their names and their first cells. One thread at a time. */
#ifndef CSV_READ_ROLES_H
#define CSV_READ_ROLES_H

#include "csv/read/header.h"

/* What 1 stands for in a column named like "Seconds", "Elapsed (min)" or "time_ms"; 0 if the name does not say. */
int64_t csv_time_unit_of(struct csv_cell name);

/* Takes the times' units from a row of units. Refuses one that contradicts a name. */
enum csv_step csv_header_take_units(struct csv_header *header, const struct csv_file *file, const struct csv_row *row,
                                    struct error *error);

/* Finds the columns that someone has added, with the help of a row of figures. */
void csv_header_find_roles(struct csv_header *header, const struct packed_file *table, const struct csv_row *row);

/* For a column that holds no figures: whether the cell shows a row of sums, such as Total below row numbers. */
bool csv_is_word_below_moments(const struct csv_column *column, struct csv_cell cell);

/* Likewise: whether it shows that the column may be a tag with a slip in its first cell. */
bool csv_is_number_below_clock(const struct csv_column *column, struct csv_cell cell);

#endif
