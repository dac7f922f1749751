/* The frame stats of one handle on a segment: which frames it has given, and the tables of those that are new. One
 * thread at a time. */
#ifndef FRAMES_SEGMENT_TIMING_H
#define FRAMES_SEGMENT_TIMING_H

#include "frames/span_reader.h"

/* Zeroed, it has given nothing. */
struct segment_timing {
    struct timing_reader frames;
    struct span_reader spans;
    int64_t read_at; /* the moment up to which every frame is known */

    /* The end of the last frame that was given in a snapshot of the present, of the past, and of the past but one. */
    int64_t present, past, past_before;
    int64_t overwritten; /* frames, between two readings */
    bool has_lost;       /* frames, at any time so far */
};

/* Both add the tables, and any warning, to a snapshot that is otherwise filled. */
void segment_timing_now(struct segment_timing *self, struct section_cache *reader, struct snapshot *snapshot);
void segment_timing_past(struct segment_timing *self, struct section_cache *reader, struct snapshot *snapshot);

/* See source_drain and source_skip. */
void segment_timing_keep_up(struct segment_timing *self, struct section_cache *reader);
void segment_timing_pass_over(struct segment_timing *self);

/* Leaves it zeroed. */
void segment_timing_free(struct segment_timing *self);

#endif
