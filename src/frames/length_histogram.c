#include "frames/length_histogram.h"

#include "base/percentile.h"
#include "base/xalloc.h"

#include <stdlib.h>

/* Lengths are in units of about a microsecond. Each doubling has STEPS classes, and below that each unit has one. */
enum { UNIT_BITS = 10, STEPS = 64 };

void length_histogram_add(struct length_histogram *histogram, int64_t length)
{
    size_t doublings = 0;
    for (length >>= UNIT_BITS; length >= 2 * (int64_t)STEPS; length /= 2)
        doublings++;
    const size_t at = doublings * STEPS + (size_t)length;
    XRESERVE(histogram->counts, histogram->capacity, at + 1);
    histogram->counts[at]++;
    histogram->total++;
}

static int64_t middle_of(size_t at)
{
    const size_t doublings = at < STEPS ? 0 : at / STEPS - 1;
    return (int64_t)(2 * (at - doublings * STEPS) + 1) << (doublings + UNIT_BITS - 1);
}

int64_t length_histogram_percentile(const struct length_histogram *histogram, size_t percent)
{
    size_t at = 0;
    for (int64_t left = (int64_t)percentile_index((size_t)histogram->total, percent); left >= histogram->counts[at];
         at++)
        left -= histogram->counts[at];
    return middle_of(at);
}

void length_histogram_free(struct length_histogram *histogram)
{
    free(histogram->counts);
}
