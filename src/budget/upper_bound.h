/* How high a row's true peak can have been, by all that a capture shows. Safe on any thread.
 *
 * A library, a function or a ruled tag has a bound from the host's gauges (attribution/true_peaks.h). Any other
 * sampled row is in doubt only if a spike is proved: the heap's true peak, or the kernel's high-water mark of RSS,
 * lies above every sample. The row may then have had all of the difference. */
#ifndef BUDGET_UPPER_BOUND_H
#define BUDGET_UPPER_BOUND_H

#include "budget/capture_summary.h"
#include "wire/layout.h"

/* Smaller differences prove no spike: both peaks are kept in batches, by each thread or processor. */
enum { HEAP_SLACK = WIRE_PENDING_LIMIT, RSS_SLACK = 1 << 20 };

/* The kernel's high-water mark of RSS, or UNAVAILABLE. */
int64_t upper_bound_rss_mark(const struct capture_summary *summary);

/* Whether there is no such mark, or only one from before a range. */
bool upper_bound_rss_is_sampled(const struct capture_summary *summary);

/* A killed process leaves no last mark. This is how far its heap's peak lies above what was measured of it, and what it
 * has mapped since, as far as the kernel's peak allows; else 0. */
int64_t upper_bound_growth_before_kill(const struct capture_summary *summary);

enum row_class upper_bound_class_of(size_t group, const struct capture_summary_row *row);

/* The true peak of the whole that rows of this class are parts of: the heap or RSS. UNAVAILABLE if there is none. */
int64_t upper_bound_whole(const struct capture_summary *summary, enum row_class class);

/* For what the tracker or the capture failed to keep. */
struct gap upper_bound_by_gaps(const struct capture_summary *summary, size_t group,
                               const struct capture_summary_row *row);

/* For what passed between two samples, or after the last. */
struct gap upper_bound_by_spikes(const struct capture_summary *summary, size_t group,
                                 const struct capture_summary_row *row);

/* For one thing that the capture leaves out. */
struct gap upper_bound_by_omission(const struct capture_summary *summary, enum omission id, enum row_class class,
                                   int64_t peak);

/* The highest that the capture knows the heap or RSS to have been, for an omission from one of them. */
int64_t upper_bound_known_whole(const struct capture_summary *summary, enum omission id);

#endif
