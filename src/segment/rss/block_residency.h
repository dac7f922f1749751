/* Measures how much of each listed block is not resident. A block's first and last page may hold others too, so only
 * its whole pages can be untouched. One thread at a time. */
#ifndef SEGMENT_RSS_BLOCK_RESIDENCY_H
#define SEGMENT_RSS_BLOCK_RESIDENCY_H

#include "proc/pagemap.h"
#include "segment/rss/owned_ranges.h"

/* Buffers that are reused from one reading to the next. Zero means empty. */
struct block_residency {
    /* The spans between neighbouring edges of blocks, in order. A pool's block may lie inside another. */
    struct owned_range *spans;
    size_t span_count, span_capacity;
    int64_t *absent; /* by span: the bytes that are mapped and not resident; in the end, in all spans below it */
    size_t absent_capacity;
    struct piece *pieces;
    size_t piece_capacity;
};

/* Fills the reading's `untouched`, but for the tags and names, and its METRIC_LISTED and METRIC_UNTOUCHED_DOUBT. False
 * when out of memory. */
bool block_residency_measure(struct block_residency *blocks, const char *proc, const struct smaps *smaps,
                             const struct section_copy *listed, struct rss_reading *reading);

void block_residency_free(struct block_residency *blocks);

#endif
