/* The worlds of one handle on a segment: which moments it has given, and the tables of the next. One thread at a time.
 */
#ifndef WORLDS_SEGMENT_WORLDS_H
#define WORLDS_SEGMENT_WORLDS_H

#include "worlds/world_reader.h"

/* Zeroed, it has given nothing. */
struct segment_worlds {
    struct world_reader reader;
    int64_t read_at;                    /* the moment up to which every event is known */
    int64_t present, past, past_before; /* the last moment given of the present, of the past, and of the past but one */
    bool has_lost;                      /* events, at any time so far */
};

/* Both add the tables, and any warning, to a snapshot that is otherwise filled. */
void segment_worlds_now(struct segment_worlds *self, struct section_cache *reader, struct snapshot *snapshot);
void segment_worlds_past(struct segment_worlds *self, struct section_cache *reader, struct snapshot *snapshot);

/* See source_drain and source_skip. */
void segment_worlds_keep_up(struct segment_worlds *self, struct section_cache *reader);
void segment_worlds_pass_over(struct segment_worlds *self);

/* Leaves it zeroed. */
void segment_worlds_free(struct segment_worlds *self);

#endif
