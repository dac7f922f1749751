/* The figures of a row, and arithmetic in which UNAVAILABLE spreads. Safe on any thread. */
#ifndef SNAPSHOT_ROW_VALUES_H
#define SNAPSHOT_ROW_VALUES_H

#include "snapshot/snapshot.h"

enum figure {
    FIGURE_BYTES,
    FIGURE_PEAK,
    FIGURE_BLOCKS,
    FIGURE_RESERVED,     /* of mappings alone */
    FIGURE_BYTES_CHANGE, /* since the baseline */
    FIGURE_BLOCKS_CHANGE,
    FIGURE_RATE,   /* bytes allocated in a second */
    FIGURE_BUDGET, /* the limit on the peak */
    FIGURE_COUNT,
    FIGURE_NONE = FIGURE_COUNT,
};

/* Only a damaged file overflows, and its sum is unavailable too. */
static inline int64_t figure_add(int64_t a, int64_t b)
{
    int64_t sum;
    return a == UNAVAILABLE || b == UNAVAILABLE || __builtin_add_overflow(a, b, &sum) ? UNAVAILABLE : sum;
}

static inline int64_t figure_subtract(int64_t a, int64_t b)
{
    return b == UNAVAILABLE ? UNAVAILABLE : figure_add(a, -b);
}

static inline int64_t figure_max(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

#endif
