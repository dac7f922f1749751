/* How many frames had each length, to a part in 64, for percentiles over a run whose frames are not all kept. Zeroed,
 * it is empty. One thread at a time. */
#ifndef FRAMES_LENGTH_HISTOGRAM_H
#define FRAMES_LENGTH_HISTOGRAM_H

#include <stddef.h>
#include <stdint.h>

struct length_histogram {
    int64_t *counts;
    size_t capacity;
    int64_t total;
};

/* The length is bounded. */
void length_histogram_add(struct length_histogram *histogram, int64_t length);

/* It must not be empty. */
int64_t length_histogram_percentile(const struct length_histogram *histogram, size_t percent);

void length_histogram_free(struct length_histogram *histogram);

#endif
