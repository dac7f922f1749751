/* One group's rows over time, downsampled as they come so that their memory has a bound. A zeroed series is empty. One
 * thread at a time.
 *
 * A point stands for an interval. It keeps the snapshot in which the rows stacked highest, so its values are real and
 * add up, and also each row's maximum, so no spike is lost. The first and the last snapshot are points of their own,
 * and so are pinned snapshots, as far as there is room. */
#ifndef EXPORT_HTML_SERIES_H
#define EXPORT_HTML_SERIES_H

#include "budget/capture_summary.h"

struct series_cell {
    int64_t bytes, high; /* `high` also knows of a peak that the host counted between two snapshots */
    bool estimate;
};

struct series_point {
    int64_t time;
    double height;
    struct series_cell *cells; /* by the summary's index; rows that came later have none */
    size_t count;
    bool pinned;
};

struct series {
    struct series_point *points; /* oldest first */
    size_t count, capacity;
    uint64_t interval; /* in nanoseconds; 0 while every snapshot is a point */
};

/* `summary` is that group's, and has just been given the snapshot, which has rows. */
void series_add(struct series *series, const struct snapshot *snapshot, enum group_id id,
                const struct capture_summary_group *summary);

/* Keeps the latest point from being merged, so that marks can be compared. */
static inline void series_pin(struct series *series)
{
    series->points[series->count - 1].pinned = true;
}

/* Leaves no more than `most` points, or three. */
void series_thin(struct series *series, size_t most, const struct capture_summary_group *summary);

/* Where a snapshot lacks the row, a tag is 0 and any other row is UNAVAILABLE. */
struct series_cell series_cell(const struct series_point *point, const struct capture_summary_group *summary,
                               size_t row);

void series_free(struct series *series);

#endif
