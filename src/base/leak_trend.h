/* Detects a leak in one row: whether the minimum of its bytes keeps rising. A zeroed trend is empty. One thread at a
 * time.
 *
 * Time is cut into windows at several scales. A row is rising if, at some scale, the minimum of each of the last
 * LEAK_TREND_RISES windows is above the one before by a fair share of the mean rise, and the whole rise exceeds the
 * swing within any window. A step and a filled cache fail the first test; churn and a sawtooth fail the second. */
#ifndef BASE_LEAK_TREND_H
#define BASE_LEAK_TREND_H

#include "base/clock.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Windows last from 2.5 s to 43 minutes, so growth shows after half a minute at best, and daily growth shows too. */
enum { LEAK_TREND_SCALES = 6, LEAK_TREND_RISES = 12, LEAK_TREND_RING = 16 };

/* The finest scale's window, and the least time in which growth can show. */
#define LEAK_TREND_WINDOW (2500 * MILLISECOND)
#define LEAK_TREND_SHORTEST ((LEAK_TREND_RISES + 1) * LEAK_TREND_WINDOW)

/* Less growth than this is not worth a warning. Resident bytes creep as pages are first touched. */
enum { LEAK_LEAST_GROWTH = 32 << 10, LEAK_LEAST_RESIDENT_GROWTH = 2 << 20 };

/* A smaller row is not followed yet. */
enum { LEAK_LEAST_SIZE = 8 << 10 };

/* An estimate may be off by this many standard deviations. */
#define LEAK_DEVIATIONS 3.0

struct leak_trend_scale {
    int64_t window;     /* the number of the open window */
    double low, high;   /* in the open window; those of finer scales are merged in as they close */
    double uncertainty; /* likewise: the largest of any value */
    uint64_t closed;    /* windows so far */

    int rises;      /* in a row */
    double ceiling; /* the highest minimum at which a run of rises has ended */
    bool rising;
    int64_t since, until; /* the windows between which it is or last was rising */

    double minima[LEAK_TREND_RING]; /* ring buffers over the latest windows */
    float swings[LEAK_TREND_RING];
};

struct leak_trend {
    bool begun;
    int64_t began; /* the time of the first value */
    double latest;
    struct leak_trend_scale scales[LEAK_TREND_SCALES];
};

struct growth {
    double bytes_per_second; /* in the latest windows, so that a cache that filled at the start does not count */
    int64_t duration;
    size_t scale;  /* at which it shows */
    double recent; /* the bytes that came in that scale's last LEAK_TREND_RISES windows */
};

/* Times must not go back. `uncertainty` is how far an estimate may be off. A value holds until the next. */
void leak_trend_add(struct leak_trend *trend, int64_t time, double value, double uncertainty);

/* Whether the minimum keeps rising, by `least` or more over the windows of some scale. */
bool leak_trend_growth(const struct leak_trend *trend, double least, struct growth *growth);

/* How far the value has fallen over the windows of that scale; 0 if it has not. */
double leak_trend_fall(const struct leak_trend *trend, size_t scale);

/* The latest stretch in which a row has only risen, with no pause as long as a window. Zeroed, there is none. */
struct climb {
    int64_t began, rose; /* the times of its first value and of its latest rise */
    double first, latest, uncertainty;
    int values; /* that differ */
};

void climb_add(struct climb *climb, int64_t time, double value, double uncertainty);

/* Whether it has lasted for seconds, and accounts for much of the row. */
bool climb_growth(const struct climb *climb, struct growth *growth);

#endif
