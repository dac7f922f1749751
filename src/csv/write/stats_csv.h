/* The file LLMStats_Pid...csv beside a capture in either format: a line for each value of each table. It is made with
 * the first table, so a program that has none gets none. A zeroed writer needs only its folder. One thread at a time.
 */
#ifndef CSV_WRITE_STATS_CSV_H
#define CSV_WRITE_STATS_CSV_H

#include "csv/write/csv_common.h"

struct stats_csv {
    char folder[CSV_FOLDER_SIZE]; /* from csv_prepare_folder */
    char path[PATH_MAX];          /* "" until there is a file */
    int fd;
    struct csv_stamp stamp; /* of the capture's first snapshot, so that its files are named alike */
    bool has_begun;
    struct buffer lines, start, cell;
};

/* Give it every snapshot of the capture. Each is added whole or not at all. */
bool stats_csv_write(struct stats_csv *csv, const struct snapshot *snapshot, struct error *error);

bool stats_csv_close(struct stats_csv *csv, struct error *error);

#endif
