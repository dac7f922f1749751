/* Follows a segment's worlds. One thread at a time. */
#ifndef WORLDS_WORLD_READER_H
#define WORLDS_WORLD_READER_H

#include "segment/ring_cursor.h"
#include "segment/string_table.h"
#include "worlds/worlds.h"

/* Zero means that nothing has been read. */
struct world_reader {
    struct worlds worlds;
    struct string_table labels;
    struct ring_cursor events;
    size_t event_count;  /* in all series */
    int64_t oldest;      /* the time from which no event has been dropped */
    bool follows_a_gap;  /* events were lost before the next one */
    struct error damage; /* why something could not be read, or "" */
};

/* Reads what is new. What cannot be read is left out, and `damage` says why. */
void world_reader_update(struct world_reader *self, struct segment_reader *segment);

/* Adds a point to the slopes of the heap and RSS. */
void world_reader_note_memory(struct world_reader *self, const struct memory_sample *sample);

/* Leaves it zeroed. */
void world_reader_free(struct world_reader *self);

#endif
