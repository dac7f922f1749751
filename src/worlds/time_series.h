/* Values in order of time, and the statistics of a stretch of them. One thread at a time. */
#ifndef WORLDS_TIME_SERIES_H
#define WORLDS_TIME_SERIES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct track_point {
    int64_t time, value;
    bool streaming; /* of a frame */
};

/* Zeroed, it is empty. */
struct track {
    struct track_point *points;
    size_t count, capacity;
};

/* A part of a track, which holds until that changes. */
struct stretch {
    const struct track_point *points;
    size_t count;
};

/* The point must be no older than the last. False when out of memory. */
bool track_add(struct track *track, struct track_point point);
void track_free(struct track *track);

/* Drops the points up to that time but for the last, whose value still stands. Returns how many went. */
size_t track_forget(struct track *track, int64_t until);

/* The points that are later than `after`, and no later than `until`. */
struct stretch track_between(const struct track *track, int64_t after, int64_t until);

/* The last point up to that time, or NULL. */
const struct track_point *track_latest(const struct track *track, int64_t until);

enum frame_choice { ALL_POINTS, STEADY_FRAMES, STREAMING_FRAMES };

static inline bool point_is_chosen(const struct track_point *point, enum frame_choice choice)
{
    return choice == ALL_POINTS || point->streaming == (choice == STREAMING_FRAMES);
}

/* With no points, the last three are NAN. */
struct spread {
    double count, sum;
    double mean, p95, max; /* P95 is the nearest rank, and NAN when out of memory */
};

struct spread stretch_spread(struct stretch stretch, enum frame_choice choice);

/* The least-squares slope in a second, over the points' own times, so gaps and uneven steps do not bend it. NAN unless
 * they span some time. */
double stretch_slope(struct stretch stretch);

#endif
