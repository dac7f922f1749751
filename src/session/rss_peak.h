/* The moment to open on in place of a heap's peak that was mostly never touched, and so tells nothing of who used the
 * memory. One thread at a time for each source. */
#ifndef SESSION_RSS_PEAK_H
#define SESSION_RSS_PEAK_H

#include "source/source.h"

/* Whether there is such a moment. If so `highest` is the measured sample with the highest RSS, which may be a copy of
 * `last`. Does not move the source. */
bool rss_peak_replaces(const struct snapshot *heap_peak, const struct snapshot *last, const struct source *source,
                       struct snapshot *highest);

#endif
