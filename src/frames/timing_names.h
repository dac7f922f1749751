/* Keeps a timing's groups, stats and paths up to date with a segment, and knows its tracks and nodes. One thread at a
 * time. */
#ifndef FRAMES_TIMING_NAMES_H
#define FRAMES_TIMING_NAMES_H

#include "frames/timing.h"
#include "segment/string_table.h"

/* Zeroed, they are empty. */
struct timing_names {
    struct string_table labels;
    struct section_copy nodes; /* as of the last update */
    const char *threads[WIRE_MAX_TRACKS];
    size_t track_count;
};

/* Call it after copying whatever refers to the tables. */
bool timing_names_update(struct timing_names *names, struct timing *timing, struct section_cache *cache,
                         struct error *error);
void timing_names_free(struct timing_names *names);

/* Fills in where a node's scope stands in `frame`, to which it is about to be appended. False if that node cannot be.
 */
bool timing_names_place(const struct timing_names *names, const struct timing *timing, const struct timed_frame *frame,
                        int64_t node, struct frame_scope *scope);

#endif
