/* The figures that only the engine knows, and its rebuilds. */
#include "worlds/world_tables.h"

#include "base/mem.h"

#include <inttypes.h>
#include <math.h>

enum { LAST, MEAN, P95, MAX, RATE };

static const struct sheet_column figure_columns[] = {
    [LAST] = {"last", "LAST", SHEET_BY_ROW, .importance = 3}, [MEAN] = {"mean", "AVG", SHEET_BY_ROW, .importance = 2},
    [P95] = {"p95", "P95", SHEET_BY_ROW, .importance = 0},    [MAX] = {"max", "PEAK", SHEET_BY_ROW, .importance = 2},
    [RATE] = {"rate", "RATE", SHEET_RATE, .importance = 1},
};

static const struct figure_row {
    llm_world_figure figure;
    const char *name, *label;
    enum sheet_type type;
} figure_rows[] = {
    {LLM_WORLD_DISTANT_PROXIES, "DistantProxies", "Distant proxies", SHEET_COUNT},
    {LLM_WORLD_LOD_SWITCHES, "LodSwitches", "LOD switches", SHEET_COUNT},
    {LLM_WORLD_DRAW_CALLS, "DrawCalls", "Draw calls", SHEET_COUNT},
    {LLM_WORLD_PRIMITIVES, "Primitives", "Primitives", SHEET_COUNT},
    {LLM_WORLD_GPU_TIME, "GpuTime", "GPU time", SHEET_TIME},
};

static struct sheet_row *add_figure(struct sheet *sheet, struct sheet_row head, struct reading last,
                                    struct spread spread)
{
    head.note = spread.count > 0 ? "" : isnan(last.value) ? last.note : NONE_IN_WINDOW;
    struct sheet_row *row = sheet_add_row(sheet, &head);
    sheet_set(row, LAST, last.value);
    sheet_set(row, MEAN, spread.mean);
    sheet_set(row, P95, spread.p95);
    sheet_set(row, MAX, spread.max);
    return row;
}

static void add_reports(struct sheet *sheet, const struct outlook *outlook, const struct figure_row *kind)
{
    const bool draws = !outlook->world->is_server;
    const struct spread spread =
        stretch_spread(draws ? outlook_stretch(outlook, kind->figure) : (struct stretch){0}, ALL_POINTS);
    const struct sheet_row head = {
        .name = kind->name, .label = kind->label, .type = kind->type, .basis = outlook_basis(outlook, spread.count)};
    struct sheet_row *row = add_figure(
        sheet, head, draws ? outlook_level(outlook, kind->figure) : (struct reading){NAN, DRAWS_NOTHING}, spread);
    if (kind->figure == LLM_WORLD_LOD_SWITCHES)
        sheet_set(row, RATE, spread.count > 0 ? outlook_per_second(outlook, spread.sum) : NAN);
}

static double time_of(const struct world_rebuild *rebuild)
{
    double time = 0;
    for (size_t i = 0; i < rebuild->stage_count; i++)
        time += (double)rebuild->stages[i].time;
    return time;
}

/* The index of the newest that had happened by then; rebuild_count if none of them is kept. */
static size_t newest_rebuild(const struct outlook *outlook)
{
    const struct world *world = outlook->world;
    size_t index = 0;
    while (!outlook->present && index < world->rebuild_count && world->rebuilds[index].time > outlook->until)
        index++;
    return index;
}

static void add_rebuild_times(struct sheet *sheet, const struct outlook *outlook)
{
    const struct world *world = outlook->world;
    const struct track_point *told = track_latest(&world->tracks[TRACK_REBUILT], outlook->until);
    struct reading last = {told ? (double)told->value : NAN, NOT_REPORTED};
    if (newest_rebuild(outlook) < world->rebuild_count)
        last.value = time_of(&world->rebuilds[newest_rebuild(outlook)]);
    const struct spread spread = stretch_spread(outlook_stretch(outlook, TRACK_REBUILT), ALL_POINTS);
    struct sheet_row *row = add_figure(sheet, (struct sheet_row){.name = "Rebuilds", .type = SHEET_TIME}, last, spread);
    sheet_set(row, RATE, isnan(last.value) ? NAN : outlook_per_second(outlook, spread.count));
}

enum { TIME, SIZE, TRIGGER, REASON, FALLBACK, AT };

static const struct sheet_column rebuild_columns[] = {
    [TIME] = {"time", "TIME", SHEET_TIME, .importance = 3},
    [SIZE] = {"size", "SIZE", SHEET_COUNT, .importance = 1},
    [TRIGGER] = {"trigger", "TRIGGER", SHEET_TEXT, .importance = 2},
    [REASON] = {"reason", "REASON", SHEET_TEXT, .importance = 1},
    [FALLBACK] = {"fallback", "FALLBACK", SHEET_TEXT, .importance = 2},
    [AT] = {"at", "AT", SHEET_MOMENT, .importance = 0},
};

/* It is named for its place in the list, so that a long capture has no more rows than a short one. */
static void add_rebuild(struct sheet *sheet, const struct world_rebuild *rebuild, size_t place)
{
    struct sheet_row *row = SHEET_ADD_ROW(sheet, .name = sheet_format(sheet, "%zu", place),
                                          .label = sheet_format(sheet, "#%" PRId64, rebuild->number),
                                          .tone = *rebuild->fallback ? SHEET_WARNING : SHEET_PLAIN);
    sheet_set(row, TIME, rebuild->stage_count > 0 ? time_of(rebuild) : NAN);
    sheet_set_int(row, SIZE, rebuild->size);
    sheet_set_text(row, TRIGGER, *rebuild->trigger ? rebuild->trigger : NULL);
    sheet_set_text(row, REASON, *rebuild->reason ? rebuild->reason : NULL);
    sheet_set_text(row, FALLBACK, *rebuild->fallback ? rebuild->fallback : "none");
    sheet_set_int(row, AT, rebuild->time);
    for (size_t i = 0; row && i < rebuild->stage_count; i++) {
        const char *name = *rebuild->stages[i].name ? rebuild->stages[i].name : "(unnamed)";
        sheet_set_int(SHEET_ADD_ROW(sheet, .name = name, .parent = row), TIME, rebuild->stages[i].time);
    }
}

void engine_sheets_add(struct sheets *sheets, const struct outlook *outlook)
{
    const struct world *world = outlook->world;
    struct sheet *sheet = OUTLOOK_ADD_SHEET(outlook, sheets, .name = "world_engine", .title = "engine",
                                            SHEET_COLUMNS(figure_columns), .basis = outlook_basis(outlook, 0));
    for (size_t i = 0; i < COUNT_OF(figure_rows); i++)
        add_reports(sheet, outlook, &figure_rows[i]);
    add_rebuild_times(sheet, outlook);

    const size_t newest = newest_rebuild(outlook);
    if (newest == world->rebuild_count)
        return;
    sheet = OUTLOOK_ADD_SHEET(outlook, sheets, .name = "world_rebuilds", .title = "rebuilds",
                              .description = "the newest first", .row_title = "REBUILD", SHEET_COLUMNS(rebuild_columns),
                              .basis.scope = "world");
    for (size_t i = newest; i < world->rebuild_count; i++)
        add_rebuild(sheet, &world->rebuilds[i], i - newest + 1);
}
