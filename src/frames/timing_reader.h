/* Follows a segment's frames and hitches, and writes the settings that belong to them. One thread at a time. */
#ifndef FRAMES_TIMING_READER_H
#define FRAMES_TIMING_READER_H

#include "frames/timing_names.h"
#include "segment/ring_cursor.h"

/* Zeroed, it has read nothing. */
struct timing_reader {
    struct timing timing;
    struct timing_names names;
    struct ring_cursor frames, hitches;
    struct error damage; /* why something could not be read, or "" */

    struct frame_builder builder;
};

/* Takes in what is new. `now` is the latest moment at which the program is known to have run. What cannot be read is
 * left out, and told in `damage`, for the figures of memory do not need it. */
void timing_reader_update(struct timing_reader *self, struct section_cache *cache, enum process_state state,
                          int64_t now);
void timing_reader_free(struct timing_reader *self);

#endif
