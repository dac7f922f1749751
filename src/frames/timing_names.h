/* Reads what a segment's frames refer to by id: groups, stats and paths, which go into the timing, and tracks and
 * nodes, which stay here. It trusts no byte. One thread at a time. */
#ifndef FRAMES_TIMING_NAMES_H
#define FRAMES_TIMING_NAMES_H

#include "frames/timing.h"
#include "segment/string_table.h"

/* Start with a zeroed struct. */
struct timing_names {
    struct string_table labels;
    struct section_copy nodes; /* as of the last update */
    const char *threads[WIRE_MAX_TRACKS];
    int32_t thread_ids[WIRE_MAX_TRACKS]; /* as the process knows them; a track keeps the id of its last thread */
    size_t track_count;
};

/* Call it after copying the frames or spans, so that the names cover all their ids. */
bool timing_names_update(struct timing_names *names, struct timing *timing, struct section_cache *cache,
                         struct error *error);
void timing_names_free(struct timing_names *names);

/* Starts the node's scope, which is about to be appended to `frame`. False if the node is invalid or out of order. */
bool timing_names_place(const struct timing_names *names, const struct timing *timing, const struct frame_stats *frame,
                        int64_t node, struct frame_scope *scope);

#endif
