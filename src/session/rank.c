#include "session/rank.h"

#include "base/bounds.h"

enum { BUCKETS = 1024 };

/* Exact for any two values, where the signed difference may overflow. */
static uint64_t distance(int64_t high, int64_t low)
{
    return (uint64_t)high - (uint64_t)low;
}

/* Each round spreads the values' range over the buckets, and keeps the bucket that holds the rank. */
int64_t rank_from_top(int64_t *values, size_t count, size_t rank)
{
    for (;;) {
        int64_t low = INT64_MAX, high = INT64_MIN;
        for (size_t i = 0; i < count; i++) {
            low = smaller(low, values[i]);
            high = larger(high, values[i]);
        }
        if (low == high)
            return low;

        unsigned shift = 0;
        while (distance(high, low) >> shift >= BUCKETS)
            shift++;
        size_t sizes[BUCKETS] = {0}, bucket = 0, kept = 0;
        for (size_t i = 0; i < count; i++)
            sizes[distance(high, values[i]) >> shift]++;
        while (rank >= sizes[bucket])
            rank -= sizes[bucket++];
        for (size_t i = 0; i < count; i++)
            if (distance(high, values[i]) >> shift == bucket)
                values[kept++] = values[i];
        count = kept;
    }
}
