/* Whether the floor of one figure keeps rising. A zeroed floor knows nothing. One thread at a time.
 *
 * Time is cut into windows, at several scales, and a window's floor is the lowest value in it. The figure is rising if,
 * at some scale, each of the last LEAK_TREND_RISES floors is above the one before by a fair part of their mean rise,
 * and all of them together by more than the figure swings within a window. A step and a cache that has filled fail the
 * first test, and churn and a sawtooth the second. */
#ifndef SESSION_LEAK_TREND_H
#define SESSION_LEAK_TREND_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Windows last from 2.5 s to 43 minutes, so growth shows after half a minute at best, and daily growth shows too. */
enum { LEAK_TREND_SCALES = 6, LEAK_TREND_RISES = 12, LEAK_TREND_RING = 16 };

struct leak_trend_scale {
    int64_t window;     /* the number of the open one */
    double low, high;   /* in it, but for the open windows of finer scales, which are added as they close */
    double uncertainty; /* likewise: the largest that came with a value */
    uint64_t closed;    /* windows so far */

    int rises;      /* in a row */
    double ceiling; /* the highest floor at which a run of rises has ended */
    bool rising;
    int64_t since, until; /* the windows between which it is or last was rising */

    double minima[LEAK_TREND_RING]; /* of the latest windows, as rings */
    float swings[LEAK_TREND_RING];
};

struct leak_trend {
    bool begun;
    int64_t began; /* the time of the first value */
    double latest;
    struct leak_trend_scale scales[LEAK_TREND_SCALES];
};

struct growth {
    double bytes_per_second; /* of late, so that a cache that filled at the start is no part of it */
    int64_t duration;
    size_t scale;  /* at which it shows */
    double recent; /* the bytes that came in that scale's last LEAK_TREND_RISES windows */
};

/* Times must not go back. `uncertainty` is how far an estimate may be off. A value holds until the next. */
void leak_trend_add(struct leak_trend *trend, int64_t time, double value, double uncertainty);

/* Whether the floor keeps rising, by `least` or more over the windows of some scale. */
bool leak_trend_growth(const struct leak_trend *trend, double least, struct growth *growth);

/* How far it has fallen over the windows of that scale; 0 if it has not. */
double leak_trend_fall(const struct leak_trend *trend, size_t scale);

#endif
