/* The moments of a capture that the page describes in full: the heap's peak, the last, and perhaps the peak of RSS. One
 * thread at a time. */
#ifndef EXPORT_HTML_MOMENTS_H
#define EXPORT_HTML_MOMENTS_H

#include "base/text.h"
#include "budget/capture_summary.h"
#include "source/source.h"

enum { MAX_MOMENTS = 3 };

struct html_moment {
    const struct snapshot *snapshot;
    struct text words; /* such as "at its peak" */
    bool is_peak;
    bool misses_peak; /* it stands in for a peak that was not kept */
};

/* The highest of the samples that it was shown, in the latest program image. Zeroed, it has seen none. */
struct highest_sample {
    int64_t bytes, started;
    size_t position; /* for source_seek */
    bool found;
};

struct html_moments {
    struct html_moment items[MAX_MOMENTS]; /* the page opens on the first */
    size_t count;
    struct highest_sample highest;
    struct snapshot peak, rss_peak;
};

void highest_sample_see(struct highest_sample *highest, const struct snapshot *snapshot, size_t position);

/* Reads it again from a source that can seek, and does not move that source. READ_END if it is the last snapshot. */
enum read_result highest_sample_read(const struct highest_sample *highest, const struct source *source,
                                     struct snapshot *snapshot, struct error *error);

/* Call it once `highest` has seen every snapshot. `last` must outlast the moments. */
bool html_moments_find(struct html_moments *moments, struct source *source, const struct snapshot *last,
                       const struct capture_summary *summary, struct error *error);

/* NULL if there is none. */
const struct snapshot *html_moments_peak(const struct html_moments *moments);

void html_moments_free(struct html_moments *moments);

#endif
