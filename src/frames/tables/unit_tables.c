/* The frame's time, each thread's part in it, and the scopes that a program hangs or died in. */
#include "frames/tables/window_tables.h"

#include "base/bounds.h"
#include "base/clock.h"
#include "base/mem.h"
#include "base/order.h"
#include "base/percentile.h"
#include "base/xalloc.h"
#include "frames/tables/aggregate.h"
#include "frames/tables/per_second.h"
#include "frames/thread_load.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

enum { GRAPH_FRAMES = 240 };

/* A thread bounds the frame if it works for this much of it. */
#define BOUNDING_SHARE 0.75

/* The frame's own thread bounds it whatever the others do, if it waits for less than this much. */
#define BRIEF_WAIT 0.1

enum { MEAN, MAX, MIN, RATE, FRAMES, HITCHES, BYTES, P50, P95, P99 };

static const struct table_column frame_columns[] = {
    [MEAN] = {"mean", "AVG", TABLE_TIME, .importance = 5},
    [MAX] = {"max", "MAX", TABLE_TIME, .importance = 6},
    [MIN] = {"min", "MIN", TABLE_TIME, .importance = 1},
    [RATE] = {"rate", "FRAMES", TABLE_RATE, .importance = 4},
    [FRAMES] = {"frames", "COUNT", TABLE_COUNT, .importance = 0},
    [HITCHES] = {"hitches", "HITCHES", TABLE_COUNT, .importance = 3},
    [BYTES] = {"allocated", "ALLOC", TABLE_BYTES, .importance = 2},
    [P50] = {"p50", "P50", TABLE_TIME, .importance = 1},
    [P95] = {"p95", "P95", TABLE_TIME, .importance = 2},
    [P99] = {"p99", "P99", TABLE_TIME, .importance = 3},
};

static const size_t percents[] = {[P50] = 50, [P95] = 95, [P99] = 99};

static int shortest_first(const void *a, const void *b)
{
    return COMPARE(*(const int64_t *)a, *(const int64_t *)b);
}

static void set_percentiles(struct table_row *row, const struct frame_window *window)
{
    const size_t count = window_size(window);
    int64_t *lengths = xalloc(count, sizeof *lengths);
    for (size_t i = 0; i < count; i++)
        lengths[i] = window_frame(window, i)->length;
    qsort(lengths, count, sizeof *lengths, shortest_first);
    for (size_t column = P50; column <= P99; column++)
        window_set(window, row, column, (double)lengths[percentile_index(count, percents[column])]);
    free(lengths);
}

static void add_frame_row(struct table *table, const struct frame_window *window)
{
    int64_t longest = 0, shortest = INT64_MAX, hitches = 0;
    double bytes = 0;
    for (size_t i = 0; i < window_size(window); i++) {
        const struct frame_stats *frame = window_frame(window, i);
        longest = larger(longest, frame->length);
        shortest = smaller(shortest, frame->length);
        hitches += frame->hitch;
        bytes += frame->open ? 0 : (double)frame->bytes;
    }
    const double length = (double)window_length(window), count = (double)window_size(window);
    struct table_row *row =
        TABLE_ADD_ROW(table, .name = "Frame", .severity = hitches > 0 ? TABLE_WARNING : TABLE_STRONG);
    window_set(window, row, MEAN, length / count);
    window_set(window, row, MAX, (double)longest);
    window_set(window, row, MIN, (double)shortest);
    window_set(window, row, RATE, length > 0 ? count * (double)SECOND / length : NAN);
    table_set(row, FRAMES, count);
    table_set_int(row, HITCHES, hitches);
    table_set(row, BYTES, window->count > 0 ? bytes / (double)window->count : NAN);
    set_percentiles(row, window);
}

/* Hitches outlast the other frames, so this row knows of peaks that no window has any more. */
static void add_whole_run(struct table *table, const struct timing *timing, const struct frame_window *window)
{
    const struct frame_stats *last = window_frame(window, window_size(window) - 1);
    const int64_t end = last->end;
    int64_t longest = 0, known = 0, later = 0;
    for (size_t i = 0; i < timing->kept.count; i++) {
        const struct frame_stats *frame = timing->kept.items[i];
        later += frame->hitch && frame->end > end;
        known += frame->hitch && frame->end <= end;
        if (frame->hitch && frame->end <= end)
            longest = larger(longest, frame->length);
    }
    const int64_t count = larger(timing->hitch_count - later, known);
    struct table_row *row = TABLE_ADD_ROW(table, .name = "Run", .label = "Since the start",
                                          .window = {.length = larger(end - timing->started, 1)});
    table_set_int(row, HITCHES, count);
    if (count > 0)
        (known == count ? table_set : table_estimate)(row, MAX, known > 0 ? (double)longest : NAN);
    const bool has_every_frame = timing->lengths.total > 0 && timing->lengths.total == last->number - last->open;
    for (size_t column = P50; window->present && has_every_frame && column <= P99; column++)
        table_estimate(row, column, (double)length_histogram_percentile(&timing->lengths, percents[column]));
}

static void add_graph(struct table *table, const struct timing *timing, const struct frame_window *window)
{
    const struct frame_stats *last = window_frame(window, window_size(window) - 1);
    const struct frame_window shown = window_of_last(timing, GRAPH_FRAMES, last->end);
    if (shown.count == 0 || !window_has_frames(&shown))
        return;
    const int64_t newest = shown.frames[shown.count - 1]->number;
    const int64_t first = larger(smaller(shown.frames[0]->number, newest), newest - GRAPH_FRAMES + 1);
    double values[GRAPH_FRAMES];
    for (size_t i = 0; i < GRAPH_FRAMES; i++)
        values[i] = NAN;
    for (size_t i = 0; i < shown.count; i++)
        if (shown.frames[i]->number >= first && shown.frames[i]->number <= newest)
            values[shown.frames[i]->number - first] = (double)shown.frames[i]->length;
    table_set_series(
        table, &(struct table_series){.title = "Frame time",
                                      .type = TABLE_TIME,
                                      .values = values,
                                      .count = (size_t)(newest - first + 1),
                                      .first = (uint64_t)first,
                                      .threshold = (double)(window->present ? timing->threshold : last->threshold)});
}

/* A row for each track and name, whose TIME is the work and whose OWN_TIME lies outside every scope. */
static void aggregate_threads(struct aggregate *aggregate, const struct timing *timing)
{
    struct thread_loads loads;
    for (aggregate->frame = 0; aggregate->frame < window_size(aggregate->window); aggregate->frame++) {
        thread_loads_of(timing, window_frame(aggregate->window, aggregate->frame), &loads);
        for (size_t track = 1; track < loads.count; track++) {
            const struct thread_load *load = &loads.tracks[track];
            if (!load->thread)
                continue;
            const uint32_t row = aggregate_row(aggregate, NO_PARENT, track, load->thread);
            aggregate_add(aggregate, row, MEASURE_CALLS, load->calls);
            aggregate_add(aggregate, row, MEASURE_TIME, load->busy);
            aggregate_add(aggregate, row, MEASURE_WAITING, load->waiting + bounded(load->asleep));
            aggregate_add(aggregate, row, MEASURE_ASLEEP, load->asleep);
            if (track == window_frame(aggregate->window, aggregate->frame)->track)
                aggregate_add(aggregate, row, MEASURE_OWN_TIME, load->outside);
        }
    }
}

static double total_of(const struct aggregate_row *row, enum measure measure)
{
    return row->sums[measure].total;
}

/* A thread that began no scope is busy with one long job, which no frame has waited for. */
static const struct aggregate_row *busiest_thread(const struct aggregate *aggregate, uint32_t own_track)
{
    const struct aggregate_row *busiest = NULL;
    for (const struct aggregate_row *row = aggregate->rows; row && row < aggregate->rows + aggregate->count; row++) {
        const double length = (double)window_length(aggregate->window);
        if (row->key == own_track && total_of(row, MEASURE_TIME) > (1 - BRIEF_WAIT) * length)
            return row;
        const bool takes_part = row->key == own_track || total_of(row, MEASURE_CALLS) > 0 || aggregate->window->open;
        if (takes_part && (!busiest || total_of(row, MEASURE_TIME) > total_of(busiest, MEASURE_TIME)))
            busiest = row;
    }
    return busiest;
}

/* By the samples, of the thread that ends the frames. */
static bool is_hardly_blocked(const struct timing *timing, const struct frame_window *window)
{
    double blocked = 0, length = 0;
    for (size_t i = 0; i < window_size(window); i++) {
        const struct frame_stats *frame = window_frame(window, i);
        const int64_t sampled = activity_log_blocked_in(timing->activity, frame);
        if (sampled == UNAVAILABLE)
            continue;
        blocked += (double)sampled;
        length += (double)frame->length;
    }
    return blocked < BRIEF_WAIT * length;
}

static const struct aggregate_row *say_what_bounds(struct table *unit, const struct timing *timing,
                                                   const struct aggregate *aggregate)
{
    const struct frame_window *window = aggregate->window;
    const struct aggregate_row *busiest =
        busiest_thread(aggregate, window_frame(window, window_size(window) - 1)->track);
    if (!busiest)
        return NULL;
    const double length = (double)window_length(window), busy = total_of(busiest, MEASURE_TIME);
    const struct value_text part = format_time_in_words((int64_t)(fmin(busy, length) / window_divisor(window)));
    const struct value_text whole = format_time_in_words((int64_t)(length / window_divisor(window)));
    const char *about = busiest->sums[MEASURE_ASLEEP].known ? "~" : "";
    if (busy < BOUNDING_SHARE * length && *about && is_hardly_blocked(timing, window)) {
        table_say(unit,
                  "%s works ~%s of %s, but is not blocked in its waits: it spins, draws in software or is short of a "
                  "processor. 'stat cpu' tells which.",
                  busiest->text, part.text, whole.text);
        return NULL;
    }
    if (busy < BOUNDING_SHARE * length) {
        table_say(unit, "No thread bounds the frame: the busiest, %s, works %s%s of %s.%s", busiest->text, about,
                  part.text, whole.text, *about ? " 'stat cpu' tells where it is blocked." : "");
        return NULL;
    }
    if (!*about && 2 * total_of(busiest, MEASURE_OWN_TIME) > busy) {
        table_say(unit, "%s is outside every scope for %s of %s, at work or asleep; 'cpu on' or --cpu tells which.",
                  busiest->text,
                  format_time_in_words((int64_t)(total_of(busiest, MEASURE_OWN_TIME) / window_divisor(window))).text,
                  whole.text);
        return NULL;
    }
    table_say(unit, "%s bounds the frame: it works %s%s of %s.", busiest->text, about, part.text, whole.text);
    return busiest;
}

enum { BUSY_MEAN, BUSY_MAX, WAITING_MEAN, WAITING_MAX, UNTIMED_MEAN, LOAD };

static const struct table_column thread_columns[] = {
    [BUSY_MEAN] = {"busy_mean", "BUSY", TABLE_TIME, .importance = 5},
    [BUSY_MAX] = {"busy_max", "BUSY MAX", TABLE_TIME, .importance = 3},
    [WAITING_MEAN] = {"waiting_mean", "WAIT", TABLE_TIME, .importance = 4},
    [WAITING_MAX] = {"waiting_max", "WAIT MAX", TABLE_TIME, .importance = 1},
    [UNTIMED_MEAN] = {"untimed_mean", "UNTIMED", TABLE_TIME, .importance = 0},
    [LOAD] = {"load", "LOAD", TABLE_RATIO, .importance = 2},
};

static void mark_as_sampled(struct table_row *row)
{
    for (size_t column = 0; column < COUNT_OF(thread_columns); column++)
        if (column != UNTIMED_MEAN && table_cell_is_known(&row->cells[column]))
            table_estimate(row, column, row->cells[column].value);
}

static void add_threads(struct tables *tables, struct aggregate *aggregate, const struct aggregate_row *bounding)
{
    const struct frame_window *window = aggregate->window;
    const double length = (double)window_length(window);
    struct table *table = TABLE_ADD(tables, .name = "unit_threads", .title = "Threads",
                                    .description = window_has_frames(window) ? "per frame" : PER_SECOND,
                                    .row_title = "THREAD", TABLE_COLUMNS(thread_columns), .order = TABLE_LARGEST_FIRST,
                                    .window = window_for_table(window, "thread"));
    for (size_t i = 0; i < aggregate->count; i++) {
        const struct aggregate_row *sums = &aggregate->rows[i];
        const double busy = total_of(sums, MEASURE_TIME);
        const double timed = busy - total_of(sums, MEASURE_OWN_TIME) + total_of(sums, MEASURE_WAITING);
        const struct table_row head = {.name = sums->text, .severity = sums == bounding ? TABLE_STRONG : TABLE_PLAIN};
        struct table_row *row = aggregate_show(aggregate, i, table, &head);
        aggregate_set_mean(aggregate, i, MEASURE_TIME, BUSY_MEAN);
        aggregate_set_most(aggregate, i, MEASURE_TIME, BUSY_MAX);
        aggregate_set_mean(aggregate, i, MEASURE_WAITING, WAITING_MEAN);
        aggregate_set_most(aggregate, i, MEASURE_WAITING, WAITING_MAX);
        window_set(window, row, UNTIMED_MEAN, fmax(length - timed, 0) / window_divisor(window));
        table_set(row, LOAD, length > 0 ? fmin(busy / length, 1) : NAN);
        if (sums->sums[MEASURE_ASLEEP].known)
            mark_as_sampled(row);
    }
}

static void add_running(struct tables *tables, const struct timing *timing)
{
    enum { TIME, SCOPE };
    static const struct table_column columns[] = {[TIME] = {"time", "TIME", TABLE_TIME, .importance = 1},
                                                  [SCOPE] = {"scope", "SCOPE", TABLE_TEXT, .importance = 1}};
    const struct frame_stats *open = timing->open;
    struct table *table = NULL;
    for (size_t i = 0, shown = 0; i < open->scope_count && shown < WIRE_MAX_TRACKS; i++) {
        const struct frame_scope *scope = &open->scopes[i];
        if (!frame_runs_in(open, i))
            continue;
        if (shown++ == 0)
            table = TABLE_ADD(tables, .name = "unit_running", .title = "Running",
                              .description = timing->state == PROCESS_LIVE ? "the scope that each thread is in"
                                                                           : "the scope that each thread died in",
                              .row_title = "THREAD", TABLE_COLUMNS(columns),
                              .window = {.length = open->length, .scope = "thread"});
        struct table_row *row = TABLE_ADD_ROW(table, .name = scope->thread,
                                              .severity = scope_waits(timing, scope) ? TABLE_FAINT : TABLE_PLAIN);
        (timing->state == PROCESS_LIVE ? table_set : table_estimate)(row, TIME, (double)scope->time);
        table_set_text(row, SCOPE, timing_place(timing, "", scope->path).text);
    }
}

/* Returns whether the program hangs or died. */
static bool say_what_is_open(struct table *unit, const struct timing *timing)
{
    const struct frame_stats *open = timing->open;
    const struct value_text length = format_time_in_words(open->length);
    if (timing->state == PROCESS_DEAD && open->number > 0 && open->length < MILLISECOND)
        table_say(unit, "The program died in frame %" PRId64 ".", open->number);
    else if (timing->state == PROCESS_DEAD && open->number > 0)
        table_say(unit, "The program died in frame %" PRId64 ", at least %s into it.", open->number, length.text);
    else if (open->hitch)
        table_say(unit, "No frame has ended for %s; 'stat dumphitches' tells why.", length.text);
    else if (timing->state == PROCESS_LIVE && open->number == 0 && open->length > 2 * WIRE_WINDOW)
        table_say(unit, "No scope has begun for %s or more.", format_time_in_words(open->length - WIRE_WINDOW).text);
    else
        return timing->state == PROCESS_DEAD;
    return true;
}

void unit_tables_add(struct tables *tables, const struct timing *timing, const struct frame_window *window)
{
    const bool framed = window_has_frames(window);
    struct table *unit = TABLE_ADD(tables, .name = "unit", .title = "Unit", .description = "the frame's time",
                                   .columns = frame_columns, .column_count = framed ? COUNT_OF(frame_columns) : 0,
                                   .order = TABLE_FIXED, .window = window_for_table(window, "process"));
    const bool is_stuck = window->present && timing->open && say_what_is_open(unit, timing);
    struct aggregate aggregate = {.window = window};
    aggregate_threads(&aggregate, timing);
    const struct aggregate_row *bounding = NULL;
    if (framed) {
        bounding = say_what_bounds(unit, timing, &aggregate);
        add_frame_row(unit, window);
        add_whole_run(unit, timing, window);
        add_graph(unit, timing, window);
    } else {
        table_say(unit, "There are no frames, so averages are per second. llm_frame() ends one.");
    }
    add_threads(tables, &aggregate, bounding);
    aggregate_free(&aggregate);
    if (is_stuck)
        add_running(tables, timing);
}
