/* Adds the worlds' tables to each snapshot of one source. One thread at a time. */
#ifndef WORLDS_SEGMENT_WORLDS_H
#define WORLDS_SEGMENT_WORLDS_H

#include "segment/window_cursor.h"
#include "worlds/world_reader.h"

/* Zero means that nothing has been read. */
struct segment_worlds {
    struct world_reader reader;
    struct window_cursor cursor;
};

/* Both add tables and warnings, and change nothing that the snapshot already holds. */
void segment_worlds_now(struct segment_worlds *self, struct segment_reader *segment, struct snapshot *snapshot);
void segment_worlds_past(struct segment_worlds *self, struct segment_reader *segment, struct snapshot *snapshot);

/* See source_drain. */
void segment_worlds_drain(struct segment_worlds *self, struct segment_reader *segment);

/* Leaves it zeroed. */
void segment_worlds_free(struct segment_worlds *self);

#endif
