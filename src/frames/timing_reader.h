/* Decodes the records of a segment's frame ring and hitch ring (wire/timing.h) into a timing's lists of frames, and
 * makes the open frame from the live counters. timing_names.h resolves their ids, and window.h takes the frames from
 * there. It trusts no byte. One thread at a time. */
#ifndef FRAMES_TIMING_READER_H
#define FRAMES_TIMING_READER_H

#include "frames/timing_names.h"
#include "segment/ring_cursor.h"

/* Start with a zeroed reader. */
struct timing_reader {
    struct timing timing;
    struct timing_names names;
    struct ring_cursor frames, hitches;
    struct error damage; /* why something could not be read, or "" */

    struct frame_builder builder;
};

/* Reads what is new. `now` is the latest time at which the program is known to have run. A frame that cannot be read is
 * left out and `damage` says why, since the memory rows are still good. */
void timing_reader_update(struct timing_reader *self, struct section_cache *cache, enum process_state state,
                          int64_t now);
void timing_reader_free(struct timing_reader *self);

#endif
