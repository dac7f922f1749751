/* Each tracker's rows over time, the largest functions', and the marks.
 *
 * A row is packed as whole numbers of its `step` in bytes. For each point, `changes` has the difference from the last
 * known value, or null where the value is unavailable; `excess` has how much higher the row went within the point's
 * interval; and `estimates` has a 1 if the value is an estimate. The last two are null if they would be all zeros. */
#include "base/mem.h"
#include "base/order.h"
#include "base/xalloc.h"
#include "export/html/section.h"
#include "export/html/series.h"
#include "snapshot/row_values.h"

#include <stdlib.h>

/* Points are thinned until their tracker takes no more of the page than its allowance. */
static const struct tracker {
    enum group_id group;
    size_t allowance;
    size_t most_rows; /* of a set, which is flat */
} trackers[] = {
    {GROUP_DEFAULT, 2800 << 10, SIZE_MAX}, {GROUP_PLATFORM, 600 << 10, SIZE_MAX}, {GROUP_FUNCTIONS, 200 << 10, 32}};

/* In a thinned capture, a large row is rounded to a tenth of the last digit that the page shows. */
enum { LARGE_ROW = 1 << 20, COARSE_STEP = 1 << 10 };

enum { MAX_MARKS = 1000 };

struct timeline {
    struct series series[COUNT_OF(trackers)];
};

static bool is_marked(const struct html_capture *capture)
{
    size_t count;
    const struct mark *marks = source_marks(capture->source, &count);
    const size_t at = PARTITION_POINT(i, count, marks[i].time < capture->snapshot.time);
    return at < count && marks[at].time == capture->snapshot.time;
}

static void see(void *state, const struct html_capture *capture)
{
    struct timeline *timeline = state;
    for (size_t i = 0; i < COUNT_OF(trackers); i++) {
        const enum group_id id = trackers[i].group;
        const struct capture_summary_group *group = &capture->summary.groups[id];
        if (!capture->snapshot.groups[id].on || group->count == 0)
            continue;
        series_add(&timeline->series[i], &capture->snapshot, id, group);
        if (is_marked(capture))
            series_pin(&timeline->series[i]);
    }
}

static json_t *unless_all_zeros(json_t *list, bool has_others)
{
    if (has_others)
        return list;
    json_decref(list);
    return json_null();
}

static int64_t in_steps(int64_t bytes, int64_t step)
{
    return bytes == UNAVAILABLE ? UNAVAILABLE : bytes / step + bytes % step * 2 / step;
}

static json_t *pack_row(const struct series *series, const struct capture_summary_group *group, size_t index,
                        bool with_spikes)
{
    const struct capture_summary_row *row = &group->rows[index];
    const int64_t step = series->interval > 0 && row->peak >= LARGE_ROW ? COARSE_STEP : 1;
    json_t *changes = json_array(), *excess = json_array(), *estimates = json_array();
    int64_t level = 0;
    bool spiked = false, estimated = false;
    for (size_t i = 0; i < series->count; i++) {
        const struct series_cell cell = series_cell(&series->points[i], group, index);
        const int64_t value = in_steps(cell.bytes, step), change = value_subtract(value, level);
        const int64_t above = larger(value_subtract(in_steps(cell.high, step), value), 0);
        json_push(changes, json_integer_or_null(change));
        json_push(excess, json_integer(above));
        level = change == UNAVAILABLE ? level : value;
        json_push(estimates, json_integer(cell.estimate));
        spiked |= with_spikes && above > 0;
        estimated |= cell.estimate;
    }
    return json_pack("{so ss so so sI so so}", "name", json_text(row->name), "kind", row_kind_name(row->kind), "parent",
                     json_integer_or_null(row->parent == NO_PARENT ? UNAVAILABLE : row->parent), "estimates",
                     unless_all_zeros(estimates, estimated), "step", (json_int_t)step, "changes", changes, "excess",
                     unless_all_zeros(excess, spiked));
}

static int highest_first(const void *left, const void *right)
{
    return COMPARE(*(const int64_t *)right, *(const int64_t *)left);
}

/* A row is charted only if its peak is above this. */
static int64_t highest_left_out(const struct capture_summary_group *group, size_t most_rows)
{
    if (group->count <= most_rows)
        return UNAVAILABLE;
    int64_t *peaks = xalloc(group->count, sizeof *peaks);
    for (size_t i = 0; i < group->count; i++)
        peaks[i] = bounded(group->rows[i].peak);
    qsort(peaks, group->count, sizeof *peaks, highest_first);
    const int64_t peak = peaks[most_rows];
    free(peaks);
    return peak;
}

/* Functions get no spikes, since a past snapshot does not tell when their peaks were. */
static json_t *pack_tracker(const struct html_capture *capture, const struct series *series,
                            const struct tracker *tracker)
{
    const struct capture_summary_group *group = &capture->summary.groups[tracker->group];
    const int64_t floor = highest_left_out(group, tracker->most_rows);
    json_t *times = json_array(), *rows = json_array();
    for (size_t i = 0; i < series->count; i++)
        json_push(times, html_time(capture, series->points[i].time));
    for (size_t i = 0; i < group->count; i++)
        if (floor == UNAVAILABLE || group->rows[i].peak > floor)
            json_push(rows, pack_row(series, group, i, tracker->group != GROUP_FUNCTIONS));
    return json_pack("{so sb so so sI}", "name", html_group(tracker->group), "thinned", series->interval > 0, "times",
                     times, "rows", rows, "leftOut", (json_int_t)(group->count - json_array_size(rows)));
}

static json_t *fit_tracker(const struct html_capture *capture, struct series *series, const struct tracker *tracker)
{
    /* The bytes of JSON that a noisy value takes. Thinning by it first saves packing far more than will fit. */
    enum { USUAL_CELL_SIZE = 5 };
    const struct capture_summary_group *group = &capture->summary.groups[tracker->group];
    const size_t rows = group->count < tracker->most_rows ? group->count : tracker->most_rows;
    series_thin(series, tracker->allowance / USUAL_CELL_SIZE / rows, group);
    for (;;) {
        json_t *packed = pack_tracker(capture, series, tracker);
        const size_t size = json_dumpb(packed, NULL, 0, JSON_COMPACT), count = series->count;
        if (size > tracker->allowance)
            series_thin(series, count * tracker->allowance / size * 9 / 10, group);
        if (series->count == count)
            return packed;
        json_decref(packed);
    }
}

/* If there are too many, evenly spaced marks are kept. */
static json_t *describe_marks(const struct html_capture *capture, size_t *left_out)
{
    size_t count;
    const struct mark *marks = source_marks(capture->source, &count);
    size_t first = 0; /* A ring may have lost the snapshots of its oldest marks. */
    for (size_t i = 0; i < count; i++)
        first += marks[i].time < capture->summary.begin;
    count -= first;
    const size_t kept = count < MAX_MARKS ? count : MAX_MARKS;
    json_t *list = json_array();
    /* cppcheck-suppress knownConditionTrueFalse */
    for (size_t i = 0; i < kept; i++) {
        const struct mark *mark = &marks[first + i * count / kept];
        json_push(list, json_pack("{so so}", "time", html_time(capture, mark->time), "name", json_text(mark->name)));
    }
    *left_out = count - kept;
    return list;
}

static json_t *describe(void *state, const struct html_capture *capture)
{
    struct timeline *timeline = state;
    json_t *list = json_array();
    for (size_t i = 0; i < COUNT_OF(trackers); i++)
        if (timeline->series[i].count > (trackers[i].group == GROUP_FUNCTIONS ? 1 : 0)) /* one point is no history */
            json_push(list, fit_tracker(capture, &timeline->series[i], &trackers[i]));
    size_t left_out;
    json_t *marks = describe_marks(capture, &left_out);
    return json_pack("{so so sI}", "trackers", list, "marks", marks, "marksLeftOut", (json_int_t)left_out);
}

static void release(void *state)
{
    struct timeline *timeline = state;
    for (size_t i = 0; i < COUNT_OF(trackers); i++)
        series_free(&timeline->series[i]);
}

const struct html_section html_timeline = {
    .key = "timeline", .state_size = sizeof(struct timeline), .see = see, .describe = describe, .release = release};
