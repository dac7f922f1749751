/* A position in a CSV capture, with the values and peaks up to there. A step costs as much as the rows that it shows,
 * however many the capture has in all. One thread at a time. */
#ifndef CSV_READ_CURSOR_H
#define CSV_READ_CURSOR_H

#include "csv/read/csv_capture.h"

/* All that later snapshots depend on. */
struct csv_checkpoint {
    size_t position;             /* the next */
    size_t records[GROUP_COUNT]; /* the next of each member */
    int64_t values[];            /* each node's highest so far, and then the values of the series */
};

struct csv_cursor;

/* It stands before the first snapshot. */
struct csv_cursor *csv_cursor_new(const struct csv_capture *capture);
void csv_cursor_free(struct csv_cursor *cursor);

/* There must be a snapshot left. */
void csv_cursor_step(struct csv_cursor *cursor);

/* Fills the snapshot from the latest step. */
void csv_cursor_show(struct csv_cursor *cursor, struct snapshot *snapshot);

const struct csv_checkpoint *csv_cursor_checkpoint(const struct csv_cursor *cursor);
size_t csv_checkpoint_size(const struct csv_capture *capture);
void csv_cursor_jump(struct csv_cursor *cursor, const struct csv_checkpoint *checkpoint);

#endif
