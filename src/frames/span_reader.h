/* Follows the blocks of spans in a segment (wire/timing.h). It trusts no byte. One thread at a time. */
#ifndef FRAMES_SPAN_READER_H
#define FRAMES_SPAN_READER_H

#include "frames/span_list.h"
#include "frames/timing_reader.h"

/* Zeroed, it has read nothing. */
struct span_reader {
    struct block_progress *blocks;
    size_t capacity;
};

/* Adds to the list what it has not given yet, and brings the tables of `frames` up to date with that. What cannot be
 * read is left out, and told in the list's `damage`. */
void span_reader_take(struct span_reader *self, struct timing_reader *frames, struct section_cache *cache,
                      struct span_list *list);
void span_reader_free(struct span_reader *self);

#endif
