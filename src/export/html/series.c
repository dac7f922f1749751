#include "export/html/series.h"

#include "base/bounds.h"
#include "base/xalloc.h"

#include <stdlib.h>

enum { MAX_POINTS = 4096, MAX_CELLS = 1 << 20, FEWEST_POINTS = 3 };

static struct series_cell absent(const struct capture_summary_row *row)
{
    const int64_t bytes = row->kind == ROW_TAG || row->parent != NO_PARENT ? 0 : UNAVAILABLE;
    return (struct series_cell){.bytes = bytes, .high = bytes};
}

struct series_cell series_cell(const struct series_point *point, const struct capture_summary_group *summary,
                               size_t row)
{
    return row < point->count ? point->cells[row] : absent(&summary->rows[row]);
}

/* Leaves the result in `earlier`, with the cells of `later`, which has a cell for every row that `earlier` has. */
static void merge(struct series_point *earlier, struct series_point *later, const struct capture_summary_group *summary)
{
    if (earlier->height > later->height) {
        later->time = earlier->time;
        later->height = earlier->height;
        for (size_t i = 0; i < later->count; i++) {
            const struct series_cell cell = series_cell(earlier, summary, i);
            later->cells[i].bytes = cell.bytes;
            later->cells[i].estimate = cell.estimate;
        }
    }
    for (size_t i = 0; i < earlier->count; i++)
        later->cells[i].high = larger(later->cells[i].high, earlier->cells[i].high);
    free(earlier->cells);
    *earlier = *later;
}

static uint64_t age(const struct series *series, size_t point)
{
    return (uint64_t)series->points[point].time - (uint64_t)series->points[0].time;
}

/* Merges the points that share an interval, from `first` on, but for the last. */
static void regroup(struct series *series, size_t first, const struct capture_summary_group *summary)
{
    size_t kept = first;
    for (size_t i = first + 1; i < series->count; i++) {
        const bool may_merge = i + 1 < series->count && !series->points[kept].pinned && !series->points[i].pinned;
        if (may_merge && age(series, kept) / series->interval == age(series, i) / series->interval)
            merge(&series->points[kept], &series->points[i], summary);
        else
            series->points[++kept] = series->points[i];
    }
    series->count = kept + 1;
}

/* Keeps at most that many pins, evenly spaced. Returns how many. */
static size_t limit_pins(struct series *series, size_t most)
{
    size_t pins = 0, seen = 0;
    for (size_t i = 0; i < series->count; i++)
        pins += series->points[i].pinned;
    for (size_t i = 0; i < series->count && pins > most; i++)
        if (series->points[i].pinned)
            series->points[i].pinned = seen++ * most % pins < most;
    return pins < most ? pins : most;
}

/* A pin takes a point, and may split an interval in two. */
void series_thin(struct series *series, size_t most, const struct capture_summary_group *summary)
{
    most = most < FEWEST_POINTS ? FEWEST_POINTS : most;
    if (series->count <= most)
        return;
    const size_t pins = limit_pins(series, (most - FEWEST_POINTS) / 4);
    const uint64_t width = age(series, series->count - 1) / (most - 2 - 2 * pins);
    series->interval = width < UINT64_MAX ? width + 1 : width;
    regroup(series, 1, summary);
}

static void fill(struct series_point *point, const struct snapshot *snapshot, const struct group *group,
                 const struct capture_summary_group *summary)
{
    for (size_t i = 0; i < point->count; i++)
        point->cells[i] = absent(&summary->rows[i]);
    for (size_t i = 0; i < group->count; i++) {
        const struct row *row = &group->rows[i];
        const struct capture_summary_row *whole = &summary->rows[summary->latest[i]];
        /* A peak that the first snapshot knows of lies before the capture. */
        const bool peaked = whole->peak_time == snapshot->time && summary->snapshot_count > 1;
        point->cells[summary->latest[i]] =
            (struct series_cell){row->bytes, peaked ? whole->peak : row->bytes, row->estimate};
        const bool stacked = row->kind == ROW_TOTAL ? row->builtin == BUILTIN_UNTRACKED : row->kind != ROW_INFO;
        if (stacked && row->parent == NO_PARENT && row->bytes > 0)
            point->height += (double)row->bytes;
    }
}

void series_add(struct series *series, const struct snapshot *snapshot, enum group_id id,
                const struct capture_summary_group *summary)
{
    XRESERVE(series->points, series->capacity, series->count + 1);
    struct series_point *point = &series->points[series->count];
    /* A clock that was set back stands still. */
    *point = (struct series_point){.time = series->count > 0 ? larger(snapshot->time, point[-1].time) : snapshot->time,
                                   .cells = xalloc(summary->count, sizeof *point->cells),
                                   .count = summary->count};
    fill(point, snapshot, &snapshot->groups[id], summary);
    series->count++;

    if (series->interval > 0 && series->count > FEWEST_POINTS)
        regroup(series, series->count - FEWEST_POINTS, summary);
    if (series->count > MAX_POINTS || series->count * summary->count > MAX_CELLS)
        series_thin(series, series->count / 2, summary);
}

void series_free(struct series *series)
{
    for (size_t i = 0; i < series->count; i++)
        free(series->points[i].cells);
    free(series->points);
    *series = (struct series){0};
}
