/* The gaps of a CSV capture, as csv/gaps_format.h describes them. Any thread. */
#ifndef CSV_READ_GAPS_H
#define CSV_READ_GAPS_H

#include "csv/read/packed_file.h"

#include <limits.h>

/* Adds the gap or the omission of that name. */
void csv_note_gap(struct packed_file *packed, struct csv_cell name, struct csv_cell ceiling);

/* Where the gaps of the capture that has the file at `path` would be. False if its name is no capture's. */
bool csv_gaps_path(char gaps_path[PATH_MAX], const char *path);

/* The path of the Default file beside a file of gaps. False if `path` is no file of gaps. */
bool csv_path_beside_gaps(char default_path[PATH_MAX], const char *path);

/* Adds the gaps that the file lists, if there is such a file. */
bool csv_read_gaps(const char *path, struct packed_file *packed, struct error *error);

#endif
