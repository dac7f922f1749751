#include "worlds/time_series.h"

#include "base/clock.h"
#include "base/mem.h"
#include "base/percentile.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

bool track_add(struct track *track, struct track_point point)
{
    if (!MEM_RESERVE(track->points, track->capacity, track->count + 1))
        return false;
    track->points[track->count++] = point;
    return true;
}

void track_free(struct track *track)
{
    mem_free(track->points);
}

static size_t count_until(const struct track *track, int64_t time)
{
    size_t low = 0, high = track->count;
    while (low < high) {
        const size_t middle = low + (high - low) / 2;
        if (track->points[middle].time <= time)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

size_t track_forget(struct track *track, int64_t until)
{
    const size_t old = count_until(track, until);
    if (old < 2)
        return 0;
    track->count -= old - 1;
    memmove(track->points, track->points + old - 1, track->count * sizeof *track->points);
    return old - 1;
}

struct stretch track_between(const struct track *track, int64_t after, int64_t until)
{
    const size_t first = count_until(track, after), end = count_until(track, until);
    return first < end ? (struct stretch){track->points + first, end - first} : (struct stretch){0};
}

const struct track_point *track_latest(const struct track *track, int64_t until)
{
    const size_t count = count_until(track, until);
    return count > 0 ? &track->points[count - 1] : NULL;
}

static int by_value(const void *a, const void *b)
{
    const int64_t left = *(const int64_t *)a, right = *(const int64_t *)b;
    return (left > right) - (left < right);
}

struct spread stretch_spread(struct stretch stretch, enum frame_choice choice)
{
    struct spread spread = {.mean = NAN, .p95 = NAN, .max = NAN};
    int64_t *values = stretch.count > 0 ? mem_resize(NULL, stretch.count * sizeof *values) : NULL;
    size_t count = 0;
    for (size_t i = 0; i < stretch.count; i++) {
        const struct track_point *point = &stretch.points[i];
        if (!point_is_chosen(point, choice))
            continue;
        if (values)
            values[count] = point->value;
        spread.count = (double)++count;
        spread.sum += (double)point->value;
        spread.mean = spread.sum / spread.count;
        spread.max = fmax(spread.max, (double)point->value);
    }
    if (values && count > 0) {
        qsort(values, count, sizeof *values, by_value);
        spread.p95 = (double)values[percentile_index(count, 95)];
    }
    mem_free(values);
    return spread;
}

/* Both are taken from the first point, since a double cannot hold a time since the epoch to the nanosecond. */
static double seconds_in(struct stretch stretch, size_t index)
{
    return (double)(stretch.points[index].time - stretch.points[0].time) / SECOND;
}

static double rise_in(struct stretch stretch, size_t index)
{
    return (double)(stretch.points[index].value - stretch.points[0].value);
}

double stretch_slope(struct stretch stretch)
{
    double middle = 0, covariance = 0, variance = 0;
    for (size_t i = 0; i < stretch.count; i++)
        middle += seconds_in(stretch, i) / (double)stretch.count;
    for (size_t i = 0; i < stretch.count; i++) {
        const double offset = seconds_in(stretch, i) - middle;
        covariance += offset * rise_in(stretch, i);
        variance += offset * offset;
    }
    return variance > 0 ? covariance / variance : NAN;
}
