/* The overview, and each world's frames. */
#include "worlds/world_tables.h"

#include <math.h>

enum { MEAN, P95, MAX, OVER, RUN, RUN_TIME, FRAMES, BUDGET };

/* The overview has the columns before RUN. */
static const struct table_column columns[] = {
    [MEAN] = {"mean", "AVG", TABLE_TIME, .importance = 5},
    [P95] = {"p95", "P95", TABLE_TIME, .importance = 6},
    [MAX] = {"max", "PEAK", TABLE_TIME, .importance = 5},
    [OVER] = {"over_budget", "OVER", TABLE_COUNT, .importance = 4},
    [RUN] = {"longest_run", "RUN", TABLE_COUNT, .importance = 3},
    [RUN_TIME] = {"longest_run_time", "RUN TIME", TABLE_TIME, .importance = 1},
    [FRAMES] = {"frames", "COUNT", TABLE_COUNT, .importance = 2},
    [BUDGET] = {"budget", "BUDGET", TABLE_TIME, .importance = 0},
};

struct run {
    double frames, time;
};

struct overruns {
    double count;
    struct run longest; /* by its frames, and then by its time */
};

static struct overruns overruns_of(const struct world_window *view, struct slice frames, enum frame_choice choice)
{
    struct overruns over = {0};
    struct run run = {0};
    for (size_t i = 0; i < frames.count; i++) {
        const struct time_series_point *frame = &frames.points[i];
        const bool is_over = point_is_chosen(frame, choice) && frame->value > world_window_budget(view, frame->time);
        run = is_over ? (struct run){run.frames + 1, run.time + (double)frame->value} : (struct run){0};
        over.count += is_over;
        if (run.frames > over.longest.frames || (run.frames == over.longest.frames && run.time > over.longest.time))
            over.longest = run;
    }
    return over;
}

static bool has_had_frames(const struct world_window *view)
{
    return world_window_knows_level(view, WIRE_LEVEL_FRAME) || world_window_knows_series(view, SERIES_FRAMES);
}

static struct table_row *add_frame_row(struct table *table, struct table_row head, const struct world_window *view,
                                       enum frame_choice choice)
{
    const struct slice frames = world_window_slice(view, SERIES_FRAMES);
    const struct summary_stats stats = slice_stats(frames, choice);
    const struct overruns over = overruns_of(view, frames, choice);
    const bool any = stats.count > 0;
    head.note = any ? "" : has_had_frames(view) ? NONE_IN_WINDOW : NOT_REPORTED;
    head.severity = stats.p95 > (double)world_window_budget(view, view->until) ? TABLE_WARNING : head.severity;
    struct table_row *row = table_add_row(table, &head);
    table_set(row, MEAN, stats.mean);
    table_set(row, P95, stats.p95);
    table_set(row, MAX, stats.max);
    table_set(row, OVER, any ? over.count : NAN);
    table_set(row, FRAMES, has_had_frames(view) ? stats.count : NAN);
    if (choice == ALL_POINTS) {
        table_set(row, RUN, any ? over.longest.frames : NAN);
        table_set(row, RUN_TIME, any ? over.longest.time : NAN);
    }
    return row;
}

static struct table_window window_of_frames(const struct world_window *view)
{
    return world_window_for_table(view, (double)world_window_slice(view, SERIES_FRAMES).count);
}

static void add_frames(struct tables *tables, const struct world_window *view)
{
    const int64_t budget = world_window_budget(view, view->until);
    struct table *table =
        WORLD_WINDOW_ADD_TABLE(view, tables, .name = "world_frames", .title = "frames", .row_title = "FRAMES",
                               TABLE_COLUMNS(columns), .window = window_of_frames(view));
    table->description = table_format(table, "budget %.1f ms", (double)budget / 1e6);
    struct table_row *all =
        add_frame_row(table, (struct table_row){.name = "All", .severity = TABLE_STRONG}, view, ALL_POINTS);
    table_set_int(all, BUDGET, budget);
    add_frame_row(table, (struct table_row){.name = "Steady"}, view, STEADY_FRAMES);
    add_frame_row(table, (struct table_row){.name = "Streaming"}, view, STREAMING_FRAMES);
}

static bool is_shown(const struct world *world, const struct window_times *times)
{
    return world->name && (times->present || world->began < times->time);
}

static bool add_overview(struct tables *tables, const struct worlds *worlds, const struct window_times *times)
{
    struct table *table = NULL;
    for (size_t id = 1; id < worlds->count; id++) {
        const char *name = worlds->items[id].name;
        if (!is_shown(&worlds->items[id], times))
            continue;
        if (!table)
            table = TABLE_ADD(tables, .name = "world", .title = "Worlds", .description = "their frames' time",
                              .row_title = "WORLD", .columns = columns, .column_count = RUN, .order = TABLE_FIXED,
                              .window.scope = "world");
        const struct world_window view = world_window_of(worlds, id, times);
        add_frame_row(table, (struct table_row){.name = name, .link = name, .window = window_of_frames(&view)}, &view,
                      ALL_POINTS);
    }
    return table != NULL;
}

void world_tables_add(struct tables *tables, const struct worlds *worlds, const struct window_times *times)
{
    if ((!times->present && times->time <= worlds->lost_until) || !add_overview(tables, worlds, times))
        return;
    const struct world_window all = world_window_of(worlds, 0, times);
    memory_tables_add(tables, &all);
    for (size_t id = 1; id < worlds->count; id++) {
        if (!is_shown(&worlds->items[id], times))
            continue;
        const struct world_window view = world_window_of(worlds, id, times);
        add_frames(tables, &view);
        streaming_tables_add(tables, &view);
        memory_tables_add(tables, &view);
        engine_tables_add(tables, &view);
    }
}
