/* Reads the blocks of spans in a segment (wire/timing.h). It trusts no byte. One thread at a time. */
#ifndef FRAMES_SPAN_READER_H
#define FRAMES_SPAN_READER_H

#include "frames/span_list.h"
#include "frames/timing_reader.h"

/* Start with a zeroed reader. */
struct span_reader {
    struct block_progress *blocks;
    size_t capacity;
};

/* Appends the spans that are new, and updates the names in `frames` to cover them. A span that cannot be read is left
 * out, and the list's `damage` says why. */
void span_reader_take(struct span_reader *self, struct timing_reader *frames, struct section_cache *cache,
                      struct span_list *list);
void span_reader_free(struct span_reader *self);

#endif
