/* Adds the frame tables to a live source's snapshots: it reads new frames (timing_reader.h), picks the frames that no
 * snapshot has covered yet (window.h), and sums them (tables/window_tables.h). One thread at a time. */
#ifndef FRAMES_SEGMENT_TIMING_H
#define FRAMES_SEGMENT_TIMING_H

#include "frames/span_reader.h"
#include "segment/window_cursor.h"

/* Start with a zeroed struct. */
struct segment_timing {
    struct timing_reader frames;
    struct span_reader spans;
    struct window_cursor cursor; /* a window ends with its last frame */
    int64_t overwritten;         /* frames, between two readings */
};

/* Both add the tables, and any warning, to a snapshot that is otherwise filled. */
void segment_timing_now(struct segment_timing *self, struct section_cache *cache, struct snapshot *snapshot);
void segment_timing_past(struct segment_timing *self, struct section_cache *cache, struct snapshot *snapshot);

/* See source_drain. */
void segment_timing_drain(struct segment_timing *self, struct section_cache *cache);

/* These write to the process's settings. */
bool segment_timing_switch_group(const struct section_cache *cache, uint32_t group, bool on, struct error *error);
bool segment_timing_set_threshold(const struct section_cache *cache, int64_t threshold, struct error *error);

/* Leaves it zeroed. */
void segment_timing_free(struct segment_timing *self);

#endif
