#include "worlds/world_window.h"

#include "base/bounds.h"
#include "base/clock.h"
#include "snapshot/snapshot.h"

#include <math.h>

#define SHORTEST_WINDOW (10 * SECOND)

struct world_window world_window_of(const struct worlds *worlds, size_t id, const struct window_times *times)
{
    const struct world *world = &worlds->items[id];
    const int64_t usual = times->time - SHORTEST_WINDOW;
    const int64_t after = larger(times->previous > 0 ? smaller(times->previous, usual) : usual, worlds->lost_until);
    return (struct world_window){.worlds = worlds,
                                 .world = world,
                                 .after = after,
                                 .until = times->time,
                                 .length = larger(times->time - larger(after, world->began), 0),
                                 .present = times->present};
}

static bool was_set_by(const struct world_window *view, size_t level, int64_t time)
{
    const int64_t changed = view->world->levels[level].time;
    return changed != UNAVAILABLE && changed <= time;
}

bool world_window_knows_level(const struct world_window *view, size_t level)
{
    return was_set_by(view, level, view->present ? INT64_MAX : view->until);
}

bool world_window_knows_series(const struct world_window *view, size_t series)
{
    return time_series_latest(&view->world->series[series], view->until) != NULL;
}

/* A level has no past, but for the figures, whose reports are in the ring too. */
struct noted_value world_window_level(const struct world_window *view, size_t level)
{
    const struct world *world = view->world;
    if (world_window_knows_level(view, level))
        return (struct noted_value){(double)world->levels[level].value, ""};
    if (level < WIRE_WORLD_FIGURE_COUNT && world_window_knows_series(view, level))
        return (struct noted_value){(double)time_series_latest(&world->series[level], view->until)->value, ""};
    return (struct noted_value){NAN,
                                world->levels[level].time == UNAVAILABLE ? NOT_REPORTED : "not kept for this moment"};
}

int64_t world_window_budget(const struct world_window *view, int64_t time)
{
    const struct time_series_point *report = time_series_latest(&view->world->series[LLM_WORLD_FRAME_BUDGET], time);
    if (was_set_by(view, LLM_WORLD_FRAME_BUDGET, time))
        return view->world->levels[LLM_WORLD_FRAME_BUDGET].value;
    if (report)
        return report->value;
    /* Where earlier reports may have been lost, the first that is known is a better guess than the default. */
    const struct time_series *reports = &view->world->series[LLM_WORLD_FRAME_BUDGET];
    return view->worlds->lost_until > 0 && reports->count > 0 ? reports->points[0].value : WIRE_DEFAULT_FRAME_BUDGET;
}

struct slice world_window_slice(const struct world_window *view, size_t series)
{
    return time_series_between(&view->world->series[series], view->after, view->until);
}

double world_window_per_second(const struct world_window *view, double amount)
{
    return view->length > 0 ? amount * SECOND / (double)view->length : NAN;
}

struct table_window world_window_for_table(const struct world_window *view, double samples)
{
    return (struct table_window){.length = view->length,
                                 .rate = view->length > 0 ? world_window_per_second(view, samples) : 0,
                                 .scope = "world"};
}

struct table *world_window_add_table(const struct world_window *view, struct tables *tables, struct table head)
{
    head.subject = view->world->name;
    head.order = TABLE_FIXED;
    struct table *table = tables_add(tables, &head);
    table->title = table_format(table, "%s: %s", *head.subject ? head.subject : "All worlds", head.title);
    return table;
}
