/* Every percentile is by nearest rank, so it is a value that occurred. Safe on any thread. */
#ifndef BASE_PERCENTILE_H
#define BASE_PERCENTILE_H

#include <stddef.h>

/* Its place among `count` values in rising order. Neither argument may be 0. */
static inline size_t percentile_index(size_t count, size_t percent)
{
    return (count * percent + 99) / 100 - 1;
}

#endif
