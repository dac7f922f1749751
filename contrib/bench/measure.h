/* What the benchmark's programs share. They exit 2 if they cannot measure. */
#ifndef BENCH_MEASURE_H
#define BENCH_MEASURE_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static inline void require(bool condition, const char *complaint)
{
    if (!condition) {
        fprintf(stderr, "%s\n", complaint);
        exit(2);
    }
}

static inline double nanoseconds(clockid_t clock)
{
    struct timespec now;
    require(clock_gettime(clock, &now) == 0, "a clock cannot be read");
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static inline size_t random_below(uint32_t *state, size_t limit)
{
    *state = *state * 1664525 + 1013904223;
    return (size_t)((uint64_t)*state * limit >> 32);
}

static inline int compare_values(const void *left, const void *right)
{
    const double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

/* Leaves the values sorted. */
static inline double median(double *values, size_t count)
{
    qsort(values, count, sizeof *values, compare_values);
    return values[count / 2];
}

#endif
