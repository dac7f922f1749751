/* Arithmetic that keeps untrusted numbers in range. Safe on any thread. */
#ifndef BASE_BOUNDS_H
#define BASE_BOUNDS_H

#include <stdint.h>

/* No real figure comes near this, and thousands of them can be added without overflow. */
#define LARGEST_VALUE (INT64_C(1) << 50)

static inline int64_t larger(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

static inline int64_t smaller(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

/* From 0 to LARGEST_VALUE. */
static inline int64_t bounded(int64_t figure)
{
    return smaller(larger(figure, 0), LARGEST_VALUE);
}

/* The same for a figure that may be negative. */
static inline int64_t bounded_signed(int64_t figure)
{
    return smaller(larger(figure, -LARGEST_VALUE), LARGEST_VALUE);
}

/* For what can rightly pass LARGEST_VALUE, such as the bytes ever allocated. `sum` is 0 or an earlier result. */
static inline int64_t large_sum(int64_t sum, int64_t term)
{
    return sum + smaller(larger(term, 0), INT64_MAX / 2 - sum);
}

#endif
