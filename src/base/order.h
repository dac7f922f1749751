/* For sorted arrays. Safe on any thread. */
#ifndef BASE_ORDER_H
#define BASE_ORDER_H

#include <stddef.h>

/* -1, 0 or 1, for a comparator of numbers in rising order. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/* A binary search. `holds` is an expression in `index` that is true of the first items and false of the rest. Gives how
 * many it is true of. */
#define PARTITION_POINT(index, count, holds)                \
    ({                                                      \
        size_t low_ = 0, high_ = (count);                   \
        while (low_ < high_) {                              \
            const size_t index = low_ + (high_ - low_) / 2; \
            if (holds)                                      \
                low_ = (index) + 1;                         \
            else                                            \
                high_ = (index);                            \
        }                                                   \
        low_;                                               \
    })

#endif
