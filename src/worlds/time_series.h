/* Values in order of time, and the statistics of a slice of them. One thread at a time. */
#ifndef WORLDS_TIME_SERIES_H
#define WORLDS_TIME_SERIES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct time_series_point {
    int64_t time, value;
    bool streaming; /* of a frame */
};

/* Zero means empty. */
struct time_series {
    struct time_series_point *points;
    size_t count, capacity;
};

/* A part of a series, valid until the series changes. */
struct slice {
    const struct time_series_point *points;
    size_t count;
};

/* The point must be no older than the last. */
void time_series_add(struct time_series *series, struct time_series_point point);
void time_series_free(struct time_series *series);

/* Drops the points up to that time but for the last, whose value still applies. Returns how many were dropped. */
size_t time_series_forget(struct time_series *series, int64_t until);

/* The points that are later than `after`, and no later than `until`. */
struct slice time_series_between(const struct time_series *series, int64_t after, int64_t until);

/* The last point up to that time, or NULL. */
const struct time_series_point *time_series_latest(const struct time_series *series, int64_t until);

enum frame_choice { ALL_POINTS, STEADY_FRAMES, STREAMING_FRAMES };

static inline bool point_is_chosen(const struct time_series_point *point, enum frame_choice choice)
{
    return choice == ALL_POINTS || point->streaming == (choice == STREAMING_FRAMES);
}

/* With no points, the last three are NAN. */
struct summary_stats {
    double count, sum;
    double mean, p95, max; /* P95 is the nearest rank */
};

struct summary_stats slice_stats(struct slice slice, enum frame_choice choice);

/* The least-squares slope in a second, over the points' own times, so gaps and uneven steps do not bend it. NAN unless
 * they span some time. */
double slice_slope(struct slice slice);

#endif
