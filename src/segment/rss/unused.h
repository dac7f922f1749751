/* Explains FMallocUnused, which is the allocator's pages less the heap. Untouched blocks lower it, and what the program
 * keeps for its pools raises it; the rest is the allocator's free memory. One thread at a time. */
#ifndef SEGMENT_RSS_UNUSED_H
#define SEGMENT_RSS_UNUSED_H

#include "segment/rss/rss_reading.h"

/* What the host had counted when a reading began. */
struct heap_counts {
    int64_t heap;
    int64_t paused; /* allocated during a pause, and so no part of the heap */
    int64_t pooled; /* the part of the heap that was reported by hand; UNAVAILABLE if the program never has */
};

/* From the cached accounts and threads. */
struct heap_counts unused_count(const struct section_cache *sections, int64_t heap);

/* Completes a reading that has owners: METRIC_UNUSED with its parts, and the rows of the untouched blocks. */
void unused_explain(struct rss_reading *reading, const struct section_cache *sections,
                    const struct heap_counts *counts);

/* METRIC_FREE, if FMallocUnused were `unused`. */
int64_t unused_free_bytes(const struct rss_reading *reading, int64_t unused);

#endif
