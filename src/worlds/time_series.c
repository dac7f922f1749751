#include "worlds/time_series.h"

#include "base/clock.h"
#include "base/order.h"
#include "base/percentile.h"
#include "base/xalloc.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

void time_series_add(struct time_series *series, struct time_series_point point)
{
    XRESERVE(series->points, series->capacity, series->count + 1);
    series->points[series->count++] = point;
}

void time_series_free(struct time_series *series)
{
    free(series->points);
}

static size_t count_until(const struct time_series *series, int64_t time)
{
    return PARTITION_POINT(i, series->count, series->points[i].time <= time);
}

size_t time_series_forget(struct time_series *series, int64_t until)
{
    const size_t old = count_until(series, until);
    if (old < 2)
        return 0;
    series->count -= old - 1;
    memmove(series->points, series->points + old - 1, series->count * sizeof *series->points);
    return old - 1;
}

struct slice time_series_between(const struct time_series *series, int64_t after, int64_t until)
{
    const size_t first = count_until(series, after), end = count_until(series, until);
    return first < end ? (struct slice){series->points + first, end - first} : (struct slice){0};
}

const struct time_series_point *time_series_latest(const struct time_series *series, int64_t until)
{
    const size_t count = count_until(series, until);
    return count > 0 ? &series->points[count - 1] : NULL;
}

static int by_value(const void *a, const void *b)
{
    return COMPARE(*(const int64_t *)a, *(const int64_t *)b);
}

struct summary_stats slice_stats(struct slice slice, enum frame_choice choice)
{
    struct summary_stats stats = {.mean = NAN, .p95 = NAN, .max = NAN};
    int64_t *values = xalloc(slice.count, sizeof *values);
    size_t count = 0;
    for (size_t i = 0; i < slice.count; i++) {
        const struct time_series_point *point = &slice.points[i];
        if (!point_is_chosen(point, choice))
            continue;
        values[count] = point->value;
        stats.count = (double)++count;
        stats.sum += (double)point->value;
        stats.mean = stats.sum / stats.count;
        stats.max = fmax(stats.max, (double)point->value);
    }
    if (count > 0) {
        qsort(values, count, sizeof *values, by_value);
        stats.p95 = (double)values[percentile_index(count, 95)];
    }
    free(values);
    return stats;
}

/* Time and value are relative to the first point, since a double cannot hold a time since the epoch to the
 * nanosecond. */
static double seconds_in(struct slice slice, size_t index)
{
    return (double)(slice.points[index].time - slice.points[0].time) / SECOND;
}

static double rise_in(struct slice slice, size_t index)
{
    return (double)(slice.points[index].value - slice.points[0].value);
}

double slice_slope(struct slice slice)
{
    double middle = 0, covariance = 0, variance = 0;
    for (size_t i = 0; i < slice.count; i++)
        middle += seconds_in(slice, i) / (double)slice.count;
    for (size_t i = 0; i < slice.count; i++) {
        const double offset = seconds_in(slice, i) - middle;
        covariance += offset * rise_in(slice, i);
        variance += offset * offset;
    }
    return variance > 0 ? covariance / variance : NAN;
}
