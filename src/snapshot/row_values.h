/* The columns of a row, and arithmetic in which UNAVAILABLE spreads. Safe on any thread. */
#ifndef SNAPSHOT_ROW_VALUES_H
#define SNAPSHOT_ROW_VALUES_H

#include "base/bounds.h"
#include "snapshot/snapshot.h"

enum row_value {
    VALUE_BYTES,
    VALUE_PEAK,
    VALUE_BLOCKS,
    VALUE_RESERVED,     /* of mappings alone */
    VALUE_BYTES_CHANGE, /* since the baseline */
    VALUE_BLOCKS_CHANGE,
    VALUE_RATE,     /* bytes allocated in a second */
    VALUE_BUDGET,   /* the limit on the peak */
    VALUE_RESIDENT, /* only in a group where that differs from the bytes */
    VALUE_CALLS,    /* that have ever allocated */
    VALUE_CALL_RATE,
    VALUE_COUNT,
    VALUE_NONE = VALUE_COUNT,
};

/* Only a damaged file overflows, and its sum is unavailable too. */
static inline int64_t value_add(int64_t a, int64_t b)
{
    int64_t sum;
    return a == UNAVAILABLE || b == UNAVAILABLE || __builtin_add_overflow(a, b, &sum) ? UNAVAILABLE : sum;
}

static inline int64_t value_subtract(int64_t a, int64_t b)
{
    return b == UNAVAILABLE ? UNAVAILABLE : value_add(a, -b);
}

#endif
