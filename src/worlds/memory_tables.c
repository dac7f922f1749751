/* What the engine says is resident, beside how the process's memory really moves. */
#include "worlds/world_tables.h"

#include "base/bounds.h"
#include "base/clock.h"
#include "base/mem.h"
#include "snapshot/snapshot.h"

#include <math.h>

#define SLOPE_WINDOW (60 * SECOND)
enum { FEWEST_SAMPLES = 3 };

static bool is_all_worlds(const struct world_window *view)
{
    return view->world == view->worlds->items;
}

static void add_residency(struct tables *tables, const struct world_window *view)
{
    enum { BYTES, RESOURCES };
    static const struct table_column columns[] = {[BYTES] = {"bytes", "SIZE", TABLE_BYTES, .importance = 1},
                                                  [RESOURCES] = {"resources", "COUNT", TABLE_COUNT, .importance = 0}};
    static const char *const kinds[] = {
        [LLM_RESOURCE_MESH] = "Mesh", [LLM_RESOURCE_MATERIAL] = "Material", [LLM_RESOURCE_TEXTURE] = "Texture"};
    const bool all = is_all_worlds(view);
    struct table *table =
        WORLD_WINDOW_ADD_TABLE(view, tables, .name = all ? "world_total" : "world_residency", .title = "residency",
                               .description = "an estimate; what is shared counts once", .row_title = "KIND",
                               TABLE_COLUMNS(columns), .window.scope = all ? "process" : "world");
    for (size_t kind = 0; kind < COUNT_OF(kinds); kind++) {
        const struct noted_value bytes = world_window_level(view, WIRE_LEVEL_RESOURCE_BYTES + kind);
        struct table_row *row = TABLE_ADD_ROW(table, .name = kinds[kind], .note = bytes.note);
        table_estimate(row, BYTES, bytes.value);
        table_set(row, RESOURCES, world_window_level(view, WIRE_LEVEL_RESOURCES + kind).value);
    }
}

enum { VALUE };

/* Its window is the time that its samples really span. */
static void add_slope(struct table *table, const struct world_window *view, const char *name, const char *label,
                      const struct time_series *series)
{
    const struct slice samples = time_series_between(series, view->until - SLOPE_WINDOW, view->until);
    const bool known = samples.count >= FEWEST_SAMPLES;
    struct table_window window = {.scope = "process"};
    if (known) {
        window.length = samples.points[samples.count - 1].time - samples.points[0].time;
        window.rate = (double)(samples.count - 1) * SECOND / (double)window.length;
    }
    struct table_row *row = TABLE_ADD_ROW(table, .name = name, .label = label, .type = TABLE_BYTE_RATE,
                                          .note = known ? "" : "too few samples so far", .window = window);
    table_estimate(row, VALUE, known ? slice_slope(samples) : NAN);
}

/* Pressure is rare, so a window that saw no release reaches back to the latest. */
static void add_release(struct table *table, const struct world_window *view)
{
    const struct world_level *level = &view->world->levels[WIRE_LEVEL_RELIEF];
    const struct time_series_point *event = time_series_latest(&view->world->series[SERIES_RELIEVED], view->until);
    struct world_level latest = {UNAVAILABLE, UNAVAILABLE};
    if (world_window_knows_level(view, WIRE_LEVEL_RELIEF))
        latest = *level;
    else if (event)
        latest = (struct world_level){event->value, event->time};

    const bool known = latest.time != UNAVAILABLE;
    struct table_window window = world_window_for_table(view, 0);
    window.length = known ? larger(window.length, view->until - latest.time) : 0;
    const double longest = slice_stats(world_window_slice(view, SERIES_RELIEVED), ALL_POINTS).max;
    struct table_row *row = TABLE_ADD_ROW(table, .name = "PressureToRelease", .label = "Pressure to release",
                                          .type = TABLE_TIME, .note = known ? "" : "none is known", .window = window);
    table_set(row, VALUE, known ? fmax(longest, (double)latest.value) : NAN);
}

static void add_pressure(struct table *table, const struct world_window *view)
{
    const struct noted_value pressure = world_window_level(view, WIRE_LEVEL_PRESSURE);
    const int64_t since = view->world->levels[WIRE_LEVEL_PRESSURE].value;
    const bool waits = pressure.value > 0;
    struct table_row *row = TABLE_ADD_ROW(table, .name = "UnderPressure", .label = "Under pressure for",
                                          .type = TABLE_TIME, .severity = waits ? TABLE_WARNING : TABLE_PLAIN,
                                          .note = waits ? "nothing was released yet" : pressure.note);
    table_set(row, VALUE, waits ? (double)larger(view->until - since, 0) : pressure.value);
}

void memory_tables_add(struct tables *tables, const struct world_window *view)
{
    static const struct table_column columns[] = {[VALUE] = {"value", "VALUE", TABLE_BY_ROW, .importance = 0}};
    add_residency(tables, view);
    struct table *table =
        WORLD_WINDOW_ADD_TABLE(view, tables, .name = "world_memory", .title = "memory", TABLE_COLUMNS(columns),
                               .window.scope = is_all_worlds(view) ? "process" : "world");
    add_slope(table, view, "HeapSlope", "Heap slope", &view->worlds->heap);
    add_slope(table, view, "ResidentSlope", "RSS slope", &view->worlds->resident);
    if (!is_all_worlds(view)) {
        add_release(table, view);
        add_pressure(table, view);
    }
}
