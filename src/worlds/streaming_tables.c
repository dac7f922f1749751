/* What a world streams, and how long its demands take. */
#include "worlds/world_tables.h"

#include <math.h>

enum { VALUE, EVENTS };

static void add_level(struct table *table, const char *name, const char *label, struct noted_value level)
{
    table_set(TABLE_ADD_ROW(table, .name = name, .label = label, .type = TABLE_COUNT, .note = level.note), VALUE,
              level.value);
}

static void add_flow(struct table *table, const struct world_window *view, struct table_row head, size_t series)
{
    const bool known =
        world_window_knows_level(view, WIRE_LEVEL_OBJECTS) || world_window_knows_series(view, SERIES_STREAMED_IN);
    const struct summary_stats stats = slice_stats(world_window_slice(view, series), ALL_POINTS);
    head.note = known ? "" : NOT_REPORTED;
    head.window = world_window_for_table(view, 0);
    struct table_row *row = table_add_row(table, &head);
    table_set(row, VALUE,
              known ? world_window_per_second(view, head.type == TABLE_RATE ? stats.count : stats.sum) : NAN);
    if (head.type == TABLE_RATE)
        table_set(row, EVENTS, known ? stats.count : NAN);
}

static void add_preload_success(struct table *table, const struct world_window *view)
{
    const bool known =
        world_window_knows_level(view, WIRE_LEVEL_PRELOADS) || world_window_knows_series(view, SERIES_PRELOADED);
    const struct summary_stats stats = slice_stats(world_window_slice(view, SERIES_PRELOADED), ALL_POINTS);
    const char *absence = known ? NONE_IN_WINDOW : NOT_REPORTED;
    struct table_row *row =
        TABLE_ADD_ROW(table, .name = "PreloadSuccess", .label = "Preload success", .type = TABLE_RATIO,
                      .note = stats.count > 0 ? "" : absence, .window = world_window_for_table(view, 0));
    table_set(row, VALUE, stats.mean);
    table_set(row, EVENTS, known ? stats.count : NAN);
}

static void add_streaming(struct tables *tables, const struct world_window *view)
{
    static const struct table_column columns[] = {[VALUE] = {"value", "VALUE", TABLE_BY_ROW, .importance = 1},
                                                  [EVENTS] = {"count", "COUNT", TABLE_COUNT, .importance = 0}};
    static const struct {
        struct table_row head;
        size_t series;
    } flows[] = {
        {{.name = "In", .label = "Streamed in", .type = TABLE_RATE}, SERIES_STREAMED_IN},
        {{.name = "Out", .label = "Streamed out", .type = TABLE_RATE}, SERIES_STREAMED_OUT},
        {{.name = "Bytes", .label = "Bytes in", .type = TABLE_BYTE_RATE}, SERIES_STREAMED_IN},
        {{.name = "QuickReentries", .label = "Quick re-entries", .type = TABLE_RATE}, SERIES_REENTERED},
    };
    struct table *table = WORLD_WINDOW_ADD_TABLE(view, tables, .name = "world_streaming", .title = "streaming",
                                                 TABLE_COLUMNS(columns), .window.scope = "world");
    add_level(table, "Candidates", NULL, world_window_level(view, LLM_WORLD_CANDIDATES));
    add_level(table, "Objects", "Resident objects", world_window_level(view, WIRE_LEVEL_OBJECTS));
    for (size_t i = 0; i < sizeof flows / sizeof *flows; i++)
        add_flow(table, view, flows[i].head, flows[i].series);
    add_level(table, "PendingPreloads", "Pending preloads", world_window_level(view, WIRE_LEVEL_PRELOADS));
    add_preload_success(table, view);
}

enum { MEAN, P95, MAX, DEMANDS };

static void add_wait(struct table *table, const struct world_window *view, const char *name, const char *label,
                     size_t series)
{
    const bool applies = series != SERIES_FIRST_PRESENTED || !view->world->is_server;
    const bool known = applies && world_window_knows_series(view, series);
    const struct summary_stats stats =
        slice_stats(known ? world_window_slice(view, series) : (struct slice){0}, ALL_POINTS);
    const char *absence = applies ? NONE_IN_WINDOW : DRAWS_NOTHING;
    struct table_row *row = TABLE_ADD_ROW(table, .name = name, .label = label, .note = stats.count > 0 ? "" : absence);
    table_set(row, MEAN, stats.mean);
    table_set(row, P95, stats.p95);
    table_set(row, MAX, stats.max);
    table_set(row, DEMANDS, known ? stats.count : NAN);
}

static void add_waits(struct tables *tables, const struct world_window *view)
{
    static const struct table_column columns[] = {[MEAN] = {"mean", "AVG", TABLE_TIME, .importance = 1},
                                                  [P95] = {"p95", "P95", TABLE_TIME, .importance = 2},
                                                  [MAX] = {"max", "PEAK", TABLE_TIME, .importance = 1},
                                                  [DEMANDS] = {"count", "COUNT", TABLE_COUNT, .importance = 0}};
    struct table *table =
        WORLD_WINDOW_ADD_TABLE(view, tables, .name = "world_demands", .title = "demands", .row_title = "TIME TO",
                               TABLE_COLUMNS(columns), .window = world_window_for_table(view, 0));
    add_wait(table, view, "LogicallyReady", "Logically ready", SERIES_LOGICALLY_READY);
    add_wait(table, view, "FirstPresented", "First presented", SERIES_FIRST_PRESENTED);
}

void streaming_tables_add(struct tables *tables, const struct world_window *view)
{
    add_streaming(tables, view);
    add_waits(tables, view);
}
