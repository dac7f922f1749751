/* CSV with a line for each row of each snapshot, to a file or to standard output. One thread at a time. */
#ifndef CSV_WRITE_LONG_CSV_H
#define CSV_WRITE_LONG_CSV_H

#include "csv/write/csv_common.h"

enum long_csv_flow {
    LONG_CSV_SENT,    /* all of it */
    LONG_CSV_WAITING, /* the reader is slow, or a signal came: call again */
    LONG_CSV_CLOSED,  /* the reader has gone, which is no error. The caller must ignore SIGPIPE. */
    LONG_CSV_FAILED,
};

struct long_csv;

/* `folder` is "-" for standard output. A file appears with the first snapshot. */
struct long_csv *long_csv_open(const char *folder, struct error *error);

/* Queues a snapshot for long_csv_send. */
bool long_csv_add(struct long_csv *csv, const struct snapshot *snapshot, struct error *error);

/* Queues a line for each omission, after the last snapshot, which was at `when`. */
void long_csv_omit(struct long_csv *csv, int64_t when, const struct omissions *omissions);

/* Waits a tenth of a second at most. Whatever it returns, a file ends with a whole snapshot and a pipe with a whole
 * line. */
enum long_csv_flow long_csv_send(struct long_csv *csv, struct error *error);

/* Drops what is still queued, and frees `csv` even on failure. */
bool long_csv_close(struct long_csv *csv, struct error *error);

/* For the stats file too. long_csv_create makes a file that holds the header, and returns 0 or an errno value; if the
 * name is taken, it tries the next second's. long_csv_add_name adds a cell, with `cell` as scratch space. */
int long_csv_create(char path[PATH_MAX], int *fd, const char *folder, const char *kind, struct csv_stamp stamp,
                    const char *header);
void long_csv_add_name(struct buffer *out, struct buffer *cell, const char *name);

#endif
