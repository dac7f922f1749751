/* Measures a live process: how much of it is resident, and who owns that. One thread at a time. */
#ifndef SEGMENT_RSS_RESIDENCY_H
#define SEGMENT_RSS_RESIDENCY_H

#include "base/job.h"
#include "segment/rss/block_residency.h"
#include "segment/rss/pss.h"

/* Buffers that are reused from one reading to the next. Zero means empty. */
struct residency {
    struct smaps smaps;
    struct piece *pieces;
    size_t piece_count, piece_capacity;
    struct file_list files; /* all of them */
    struct block_residency blocks;
    bool proportional; /* its readings are of PSS, and leave these totals: */
    struct pss_totals pss;
};

/* Adds to a reading that has been reset with room for every tag. Tags get their own bytes only, and no sum is
 * worked out. It brings the owned ranges up to date. False means that the reading is worthless: the process is ending,
 * runs another program by now, or `job` was cancelled. `job` may be NULL. */
bool residency_measure(struct residency *residency, const char *proc, struct owned_ranges *ranges,
                       struct rss_reading *reading, struct job *job);

void residency_free(struct residency *residency);

#endif
