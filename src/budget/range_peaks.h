/* Peaks within a range of a capture that begins late or ends early. One thread at a time.
 *
 * A snapshot's peaks count from the program's start. One that rises above all that it can have been when the range
 * began has risen within the range. Otherwise the row's peak is the highest value seen, and the calls that it made
 * between two snapshots bound what it can have reached there. */
#ifndef BUDGET_RANGE_PEAKS_H
#define BUDGET_RANGE_PEAKS_H

#include "snapshot/snapshot.h"

/* What is remembered of one row. */
struct range_trace {
    int64_t earlier_low, earlier_high; /* its peak when the range began lay between these */
    int64_t highest;                   /* of its values in the range */
    int64_t bound;                     /* on its values from the range's start to the anchor */

    /* The anchor is the latest snapshot that knew the row's calls or allocated bytes. Any may be UNAVAILABLE. */
    int64_t bytes, allocations, frees, allocated;
};

/* The ring keeps the true peaks of tags, but not those of summary groups or sets. */
bool range_is_ring_sample(const struct snapshot *snapshot);

/* The most that the row's peak since the program's start can be, or NO_CEILING. `counted`: the host keeps it. */
int64_t range_peak_so_far(const struct snapshot *snapshot, enum group_id group, const struct row *row, bool counted);

/* For a row of the range's first snapshot, and for a row that appears later. */
struct range_trace range_trace_begin(const struct row *row, int64_t peak_so_far);
struct range_trace range_trace_begin_late(int64_t earlier_high);

/* Returns the row with the `peak` and `peak_bound` of the range so far. */
struct row range_trace_add(struct range_trace *trace, const struct row *row, int64_t peak_so_far);

/* A bound from the row as it is at the target's end: all that it ever allocated, less its earlier peak. */
int64_t range_trace_bound_by_end(const struct range_trace *trace, const struct row *at_end);

#endif
