/* The frame's time, each thread's share of it, and where a program stands that ends no frame. */
#include "frames/tables/window_tables.h"

#include "base/clock.h"
#include "base/mem.h"
#include "frames/tables/aggregate.h"
#include "frames/tables/per_second.h"
#include "frames/thread_load.h"
#include "segment/section_cache.h"

#include <inttypes.h>
#include <math.h>

enum { GRAPH_FRAMES = 240 };

/* A thread bounds the frame if it works for this much of it. */
#define BOUNDING_SHARE 0.75

/* The frame's own thread bounds it whatever the others do, if it waits for less than this much. */
#define BRIEF_WAIT 0.1

void window_sheets_add(struct sheets *sheets, const struct timing *timing, const struct frame_window *window)
{
    if (window_size(window) > 0)
        unit_sheets_add(sheets, timing, window);
    if (window_size(window) > 0 || window->present) {
        group_sheets_add(sheets, timing, window);
        command_sheets_add(sheets, timing, window);
    }
}

enum { MEAN, MAX, MIN, RATE, FRAMES, HITCHES, BYTES };

static const struct sheet_column frame_columns[] = {
    [MEAN] = {"mean", "AVG", SHEET_TIME, .importance = 5},
    [MAX] = {"max", "MAX", SHEET_TIME, .importance = 6},
    [MIN] = {"min", "MIN", SHEET_TIME, .importance = 1},
    [RATE] = {"rate", "FRAMES", SHEET_RATE, .importance = 4},
    [FRAMES] = {"frames", "COUNT", SHEET_COUNT, .importance = 0},
    [HITCHES] = {"hitches", "HITCHES", SHEET_COUNT, .importance = 3},
    [BYTES] = {"allocated", "ALLOC", SHEET_BYTES, .importance = 2},
};

static void add_frame_row(struct sheet *sheet, const struct frame_window *window)
{
    int64_t longest = 0, shortest = INT64_MAX, hitches = 0;
    double bytes = 0;
    for (size_t i = 0; i < window_size(window); i++) {
        const struct timed_frame *frame = window_frame(window, i);
        longest = larger(longest, frame->length);
        shortest = smaller(shortest, frame->length);
        hitches += frame->hitch;
        bytes += frame->open ? 0 : (double)frame->bytes;
    }
    const double length = (double)window_length(window), count = (double)window_size(window);
    struct sheet_row *row = SHEET_ADD_ROW(sheet, .name = "Frame", .tone = hitches > 0 ? SHEET_WARNING : SHEET_STRONG);
    window_set(window, row, MEAN, length / count);
    window_set(window, row, MAX, (double)longest);
    window_set(window, row, MIN, (double)shortest);
    window_set(window, row, RATE, length > 0 ? count * (double)SECOND / length : NAN);
    sheet_set(row, FRAMES, count);
    sheet_set_int(row, HITCHES, hitches);
    sheet_set(row, BYTES, window->count > 0 ? bytes / (double)window->count : NAN);
}

/* Hitches outlast the other frames, so this row knows of peaks that no window has any more. */
static void add_whole_run(struct sheet *sheet, const struct timing *timing, int64_t end)
{
    int64_t longest = 0, known = 0, later = 0;
    for (size_t i = 0; i < timing->kept.count; i++) {
        const struct timed_frame *frame = timing->kept.items[i];
        later += frame->hitch && frame->end > end;
        known += frame->hitch && frame->end <= end;
        if (frame->hitch && frame->end <= end)
            longest = larger(longest, frame->length);
    }
    const int64_t count = larger(timing->hitch_count - later, known);
    struct sheet_row *row = SHEET_ADD_ROW(sheet, .name = "Run", .label = "Since the start",
                                          .basis = {.window = larger(end - timing->started, 1)});
    sheet_set_int(row, HITCHES, count);
    if (count > 0)
        (known == count ? sheet_set : sheet_estimate)(row, MAX, known > 0 ? (double)longest : NAN);
}

static void add_graph(struct sheet *sheet, const struct timing *timing, const struct frame_window *window)
{
    const struct timed_frame *last = window_frame(window, window_size(window) - 1);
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
    sheet_set_series(
        sheet, &(struct sheet_series){.title = "Frame time",
                                      .type = SHEET_TIME,
                                      .values = values,
                                      .count = (size_t)(newest - first + 1),
                                      .first = (uint64_t)first,
                                      .threshold = (double)(window->present ? timing->threshold : last->threshold)});
}

/* A row for each lane and name, whose TIME is the work and whose OWN_TIME lies outside every scope. */
static void tally_threads(struct tally *tally, const struct timing *timing)
{
    struct efforts efforts;
    for (tally->frame = 0; tally->frame < window_size(tally->window); tally->frame++) {
        efforts_of(timing, window_frame(tally->window, tally->frame), &efforts);
        for (size_t lane = 1; lane < efforts.count; lane++) {
            const struct effort *effort = &efforts.lanes[lane];
            const uint32_t row = effort->thread ? tally_row(tally, NO_PARENT, lane, effort->thread) : NO_PARENT;
            tally_add(tally, row, MEASURE_CALLS, effort->calls);
            tally_add(tally, row, MEASURE_TIME, effort->busy);
            tally_add(tally, row, MEASURE_WAITING, effort->waiting);
            if (lane == window_frame(tally->window, tally->frame)->lane)
                tally_add(tally, row, MEASURE_OWN_TIME, effort->outside);
        }
    }
}

static double total_of(const struct tally_row *row, enum measure measure)
{
    return row->sums[measure].total;
}

/* A thread that began no scope is at one long job, which no frame has waited for. */
static const struct tally_row *busiest_thread(const struct tally *tally, uint32_t own_lane)
{
    const struct tally_row *busiest = NULL;
    for (const struct tally_row *row = tally->rows; row && row < tally->rows + tally->count; row++) {
        const double length = (double)window_length(tally->window);
        if (row->key == own_lane && total_of(row, MEASURE_TIME) > (1 - BRIEF_WAIT) * length)
            return row;
        const bool takes_part = row->key == own_lane || total_of(row, MEASURE_CALLS) > 0 || tally->window->open;
        if (takes_part && (!busiest || total_of(row, MEASURE_TIME) > total_of(busiest, MEASURE_TIME)))
            busiest = row;
    }
    return busiest;
}

static const struct tally_row *say_what_bounds(struct sheet *unit, const struct tally *tally)
{
    const struct frame_window *window = tally->window;
    const struct tally_row *busiest = busiest_thread(tally, window_frame(window, window_size(window) - 1)->lane);
    if (!busiest)
        return NULL;
    const double length = (double)window_length(window), busy = total_of(busiest, MEASURE_TIME);
    const struct time_words part = time_in_words((int64_t)(fmin(busy, length) / window_divisor(window)));
    const struct time_words whole = time_in_words((int64_t)(length / window_divisor(window)));
    if (busy < BOUNDING_SHARE * length) {
        sheet_say(unit, "No thread bounds the frame: the busiest, %s, works %s of %s.", busiest->text, part.text,
                  whole.text);
        return NULL;
    }
    sheet_say(unit, "%s bounds the frame: it works %s of %s.", busiest->text, part.text, whole.text);
    return busiest;
}

enum { BUSY_MEAN, BUSY_MAX, WAITING_MEAN, WAITING_MAX, UNTIMED_MEAN, LOAD };

static const struct sheet_column thread_columns[] = {
    [BUSY_MEAN] = {"busy_mean", "BUSY", SHEET_TIME, .importance = 5},
    [BUSY_MAX] = {"busy_max", "BUSY MAX", SHEET_TIME, .importance = 3},
    [WAITING_MEAN] = {"waiting_mean", "WAIT", SHEET_TIME, .importance = 4},
    [WAITING_MAX] = {"waiting_max", "WAIT MAX", SHEET_TIME, .importance = 1},
    [UNTIMED_MEAN] = {"untimed_mean", "UNTIMED", SHEET_TIME, .importance = 0},
    [LOAD] = {"load", "LOAD", SHEET_RATIO, .importance = 2},
};

static void add_threads(struct sheets *sheets, struct tally *tally, const struct tally_row *bounding)
{
    const struct frame_window *window = tally->window;
    const double length = (double)window_length(window);
    struct sheet *sheet =
        SHEET_ADD(sheets, .name = "unit_threads", .title = "Threads",
                  .description = window_has_frames(window) ? "per frame" : PER_SECOND, .row_title = "THREAD",
                  SHEET_COLUMNS(thread_columns), .order = SHEET_LARGEST_FIRST, .basis = window_basis(window, "thread"));
    for (size_t i = 0; i < tally->count; i++) {
        const struct tally_row *sums = &tally->rows[i];
        const double busy = total_of(sums, MEASURE_TIME);
        const double timed = busy - total_of(sums, MEASURE_OWN_TIME) + total_of(sums, MEASURE_WAITING);
        const struct sheet_row head = {.name = sums->text, .tone = sums == bounding ? SHEET_STRONG : SHEET_PLAIN};
        struct sheet_row *row = tally_show(tally, i, sheet, &head);
        tally_set_mean(tally, i, MEASURE_TIME, BUSY_MEAN);
        tally_set_most(tally, i, MEASURE_TIME, BUSY_MAX);
        tally_set_mean(tally, i, MEASURE_WAITING, WAITING_MEAN);
        tally_set_most(tally, i, MEASURE_WAITING, WAITING_MAX);
        window_set(window, row, UNTIMED_MEAN, fmax(length - timed, 0) / window_divisor(window));
        sheet_set(row, LOAD, length > 0 ? fmin(busy / length, 1) : NAN);
    }
}

static void add_running(struct sheets *sheets, const struct timing *timing)
{
    enum { TIME, SCOPE };
    static const struct sheet_column columns[] = {[TIME] = {"time", "TIME", SHEET_TIME, .importance = 1},
                                                  [SCOPE] = {"scope", "SCOPE", SHEET_TEXT, .importance = 1}};
    const struct timed_frame *open = timing->open;
    struct sheet *sheet = NULL;
    for (size_t i = 0, shown = 0; i < open->scope_count && shown < WIRE_MAX_LANES; i++) {
        const struct timed_scope *scope = &open->scopes[i];
        if (!frame_runs_in(open, i))
            continue;
        if (shown++ == 0)
            sheet = SHEET_ADD(sheets, .name = "unit_running", .title = "Running",
                              .description = timing->state == PROCESS_LIVE ? "the scope that each thread is in"
                                                                           : "the scope that each thread died in",
                              .row_title = "THREAD", SHEET_COLUMNS(columns),
                              .basis = {.window = open->length, .scope = "thread"});
        struct sheet_row *row =
            SHEET_ADD_ROW(sheet, .name = scope->thread, .tone = scope_waits(timing, scope) ? SHEET_FAINT : SHEET_PLAIN);
        (timing->state == PROCESS_LIVE ? sheet_set : sheet_estimate)(row, TIME, (double)scope->time);
        sheet_set_text(row, SCOPE, timing_place(timing, "", scope->path).text);
    }
}

/* Returns whether the program stands still, or died. */
static bool say_what_is_open(struct sheet *unit, const struct timing *timing)
{
    const struct timed_frame *open = timing->open;
    const struct time_words length = time_in_words(open->length);
    if (timing->state == PROCESS_DEAD && open->number > 0 && open->length < MILLISECOND)
        sheet_say(unit, "The program died in frame %" PRId64 ".", open->number);
    else if (timing->state == PROCESS_DEAD && open->number > 0)
        sheet_say(unit, "The program died in frame %" PRId64 ", at least %s into it.", open->number, length.text);
    else if (open->hitch)
        sheet_say(unit, "No frame has ended for %s; 'stat dumphitches' tells why.", length.text);
    else if (timing->state == PROCESS_LIVE && open->number == 0 && open->length > 2 * WIRE_WINDOW)
        sheet_say(unit, "No scope has begun for %s or more.", time_in_words(open->length - WIRE_WINDOW).text);
    else
        return timing->state == PROCESS_DEAD;
    return true;
}

void unit_sheets_add(struct sheets *sheets, const struct timing *timing, const struct frame_window *window)
{
    const bool framed = window_has_frames(window);
    struct sheet *unit = SHEET_ADD(sheets, .name = "unit", .title = "Unit", .description = "the frame's time",
                                   .columns = frame_columns, .column_count = framed ? COUNT_OF(frame_columns) : 0,
                                   .order = SHEET_FIXED, .basis = window_basis(window, "process"));
    const bool stands = window->present && timing->open && say_what_is_open(unit, timing);
    struct tally tally = {.window = window};
    tally_threads(&tally, timing);
    const struct tally_row *bounding = NULL;
    if (framed) {
        bounding = say_what_bounds(unit, &tally);
        add_frame_row(unit, window);
        add_whole_run(unit, timing, window_frame(window, window_size(window) - 1)->end);
        add_graph(unit, timing, window);
    } else {
        sheet_say(unit, "There are no frames, so averages are per second. llm_frame() ends one.");
    }
    add_threads(sheets, &tally, bounding);
    tally_finish(&tally, sheets);
    if (stands)
        add_running(sheets, timing);
}
