/* The figures that only the engine knows, and its rebuilds. */
#include "worlds/world_tables.h"

#include "base/mem.h"
#include "snapshot/snapshot.h"

#include <inttypes.h>
#include <math.h>

enum { LAST, MEAN, P95, MAX, RATE };

static const struct table_column value_columns[] = {
    [LAST] = {"last", "LAST", TABLE_BY_ROW, .importance = 3}, [MEAN] = {"mean", "AVG", TABLE_BY_ROW, .importance = 2},
    [P95] = {"p95", "P95", TABLE_BY_ROW, .importance = 0},    [MAX] = {"max", "PEAK", TABLE_BY_ROW, .importance = 2},
    [RATE] = {"rate", "RATE", TABLE_RATE, .importance = 1},
};

static const struct figure_row {
    llm_world_figure figure;
    const char *name, *label;
    enum table_type type;
} figure_rows[] = {
    {LLM_WORLD_DISTANT_PROXIES, "DistantProxies", "Distant proxies", TABLE_COUNT},
    {LLM_WORLD_LOD_SWITCHES, "LodSwitches", "LOD switches", TABLE_COUNT},
    {LLM_WORLD_DRAW_CALLS, "DrawCalls", "Draw calls", TABLE_COUNT},
    {LLM_WORLD_PRIMITIVES, "Primitives", "Primitives", TABLE_COUNT},
    {LLM_WORLD_GPU_TIME, "GpuTime", "GPU time", TABLE_TIME},
};

static struct table_row *add_figure(struct table *table, struct table_row head, struct noted_value last,
                                    struct summary_stats stats)
{
    head.note = stats.count > 0 ? "" : isnan(last.value) ? last.note : NONE_IN_WINDOW;
    struct table_row *row = table_add_row(table, &head);
    table_set(row, LAST, last.value);
    table_set(row, MEAN, stats.mean);
    table_set(row, P95, stats.p95);
    table_set(row, MAX, stats.max);
    return row;
}

static void add_reports(struct table *table, const struct world_window *view, const struct figure_row *kind)
{
    const bool draws = !view->world->is_server;
    const struct summary_stats stats =
        slice_stats(draws ? world_window_slice(view, kind->figure) : (struct slice){0}, ALL_POINTS);
    const struct table_row head = {.name = kind->name,
                                   .label = kind->label,
                                   .type = kind->type,
                                   .window = world_window_for_table(view, stats.count)};
    struct table_row *row = add_figure(
        table, head, draws ? world_window_level(view, kind->figure) : (struct noted_value){NAN, DRAWS_NOTHING}, stats);
    if (kind->figure == LLM_WORLD_LOD_SWITCHES)
        table_set(row, RATE, stats.count > 0 ? world_window_per_second(view, stats.sum) : NAN);
}

static double time_of(const struct world_rebuild *rebuild)
{
    double time = 0;
    for (size_t i = 0; i < rebuild->stage_count; i++)
        time += (double)rebuild->stages[i].time;
    return time;
}

/* The index of the newest rebuild up to the window's end; rebuild_count if none is kept. */
static size_t newest_rebuild(const struct world_window *view)
{
    const struct world *world = view->world;
    size_t index = 0;
    while (!view->present && index < world->rebuild_count && world->rebuilds[index].time > view->until)
        index++;
    return index;
}

static void add_rebuild_times(struct table *table, const struct world_window *view)
{
    const struct world *world = view->world;
    const struct time_series_point *event = time_series_latest(&world->series[SERIES_REBUILT], view->until);
    struct noted_value last = {event ? (double)event->value : NAN, NOT_REPORTED};
    if (newest_rebuild(view) < world->rebuild_count)
        last.value = time_of(&world->rebuilds[newest_rebuild(view)]);
    const struct summary_stats stats = slice_stats(world_window_slice(view, SERIES_REBUILT), ALL_POINTS);
    struct table_row *row = add_figure(table, (struct table_row){.name = "Rebuilds", .type = TABLE_TIME}, last, stats);
    table_set(row, RATE, isnan(last.value) ? NAN : world_window_per_second(view, stats.count));
}

enum { TIME, SIZE, TRIGGER, REASON, FALLBACK, AT };

static const struct table_column rebuild_columns[] = {
    [TIME] = {"time", "TIME", TABLE_TIME, .importance = 3},
    [SIZE] = {"size", "SIZE", TABLE_COUNT, .importance = 1},
    [TRIGGER] = {"trigger", "TRIGGER", TABLE_TEXT, .importance = 2},
    [REASON] = {"reason", "REASON", TABLE_TEXT, .importance = 1},
    [FALLBACK] = {"fallback", "FALLBACK", TABLE_TEXT, .importance = 2},
    [AT] = {"at", "AT", TABLE_MOMENT, .importance = 0},
};

/* The row is named for its place in the list, so that a capture's rows do not grow with its length. */
static void add_rebuild(struct table *table, const struct world_rebuild *rebuild, size_t place)
{
    struct table_row *row = TABLE_ADD_ROW(table, .name = table_format(table, "%zu", place),
                                          .label = table_format(table, "#%" PRId64, rebuild->number),
                                          .severity = *rebuild->fallback ? TABLE_WARNING : TABLE_PLAIN);
    table_set(row, TIME, rebuild->stage_count > 0 ? time_of(rebuild) : NAN);
    table_set_int(row, SIZE, rebuild->size);
    table_set_text(row, TRIGGER, *rebuild->trigger ? rebuild->trigger : NULL);
    table_set_text(row, REASON, *rebuild->reason ? rebuild->reason : NULL);
    table_set_text(row, FALLBACK, *rebuild->fallback ? rebuild->fallback : "none");
    table_set_int(row, AT, rebuild->time);
    for (size_t i = 0; i < rebuild->stage_count; i++) {
        const char *name = *rebuild->stages[i].name ? rebuild->stages[i].name : builtin_row_name(BUILTIN_UNNAMED);
        table_set_int(TABLE_ADD_ROW(table, .name = name, .parent = row), TIME, rebuild->stages[i].time);
    }
}

void engine_tables_add(struct tables *tables, const struct world_window *view)
{
    const struct world *world = view->world;
    struct table *table =
        WORLD_WINDOW_ADD_TABLE(view, tables, .name = "world_engine", .title = "engine", TABLE_COLUMNS(value_columns),
                               .window = world_window_for_table(view, 0));
    for (size_t i = 0; i < COUNT_OF(figure_rows); i++)
        add_reports(table, view, &figure_rows[i]);
    add_rebuild_times(table, view);

    const size_t newest = newest_rebuild(view);
    if (newest == world->rebuild_count)
        return;
    table = WORLD_WINDOW_ADD_TABLE(view, tables, .name = "world_rebuilds", .title = "rebuilds",
                                   .description = "the newest first", .row_title = "REBUILD",
                                   TABLE_COLUMNS(rebuild_columns), .window.scope = "world");
    for (size_t i = newest; i < world->rebuild_count; i++)
        add_rebuild(table, &world->rebuilds[i], i - newest + 1);
}
