/* What the engine says is resident, beside how the process's memory really moves. */
#include "worlds/world_tables.h"

#include "base/clock.h"
#include "base/mem.h"
#include "segment/section_cache.h"

#include <math.h>

#define SLOPE_WINDOW (60 * SECOND)
enum { FEWEST_SAMPLES = 3 };

static bool stands_for_all(const struct outlook *outlook)
{
    return outlook->world == outlook->worlds->items;
}

static void add_residency(struct sheets *sheets, const struct outlook *outlook)
{
    enum { BYTES, RESOURCES };
    static const struct sheet_column columns[] = {[BYTES] = {"bytes", "SIZE", SHEET_BYTES, .importance = 1},
                                                  [RESOURCES] = {"resources", "COUNT", SHEET_COUNT, .importance = 0}};
    static const char *const kinds[] = {
        [LLM_RESOURCE_MESH] = "Mesh", [LLM_RESOURCE_MATERIAL] = "Material", [LLM_RESOURCE_TEXTURE] = "Texture"};
    const bool all = stands_for_all(outlook);
    struct sheet *sheet =
        OUTLOOK_ADD_SHEET(outlook, sheets, .name = all ? "world_total" : "world_residency", .title = "residency",
                          .description = "an estimate; what is shared counts once", .row_title = "KIND",
                          SHEET_COLUMNS(columns), .basis.scope = all ? "process" : "world");
    for (size_t kind = 0; kind < COUNT_OF(kinds); kind++) {
        const struct reading bytes = outlook_level(outlook, WIRE_LEVEL_RESOURCE_BYTES + kind);
        struct sheet_row *row = SHEET_ADD_ROW(sheet, .name = kinds[kind], .note = bytes.note);
        sheet_estimate(row, BYTES, bytes.value);
        sheet_set(row, RESOURCES, outlook_level(outlook, WIRE_LEVEL_RESOURCES + kind).value);
    }
}

enum { VALUE };

/* Its window is the time that its samples really span. */
static void add_slope(struct sheet *sheet, const struct outlook *outlook, const char *name, const char *label,
                      const struct track *track)
{
    const struct stretch samples = track_between(track, outlook->until - SLOPE_WINDOW, outlook->until);
    const bool known = samples.count >= FEWEST_SAMPLES;
    struct sheet_basis basis = {.scope = "process"};
    if (known) {
        basis.window = samples.points[samples.count - 1].time - samples.points[0].time;
        basis.rate = (double)(samples.count - 1) * SECOND / (double)basis.window;
    }
    struct sheet_row *row = SHEET_ADD_ROW(sheet, .name = name, .label = label, .type = SHEET_BYTE_RATE,
                                          .note = known ? "" : "too few samples so far", .basis = basis);
    sheet_estimate(row, VALUE, known ? stretch_slope(samples) : NAN);
}

/* Pressure is rare, so a window that saw no release reaches back to the latest. */
static void add_release(struct sheet *sheet, const struct outlook *outlook)
{
    const struct world_level *level = &outlook->world->levels[WIRE_LEVEL_RELIEF];
    const struct track_point *told = track_latest(&outlook->world->tracks[TRACK_RELIEVED], outlook->until);
    struct world_level latest = {UNAVAILABLE, UNAVAILABLE};
    if (outlook_knows_level(outlook, WIRE_LEVEL_RELIEF))
        latest = *level;
    else if (told)
        latest = (struct world_level){told->value, told->time};

    const bool known = latest.time != UNAVAILABLE;
    struct sheet_basis basis = outlook_basis(outlook, 0);
    basis.window = known ? larger(basis.window, outlook->until - latest.time) : 0;
    const double longest = stretch_spread(outlook_stretch(outlook, TRACK_RELIEVED), ALL_POINTS).max;
    struct sheet_row *row = SHEET_ADD_ROW(sheet, .name = "PressureToRelease", .label = "Pressure to release",
                                          .type = SHEET_TIME, .note = known ? "" : "none is known", .basis = basis);
    sheet_set(row, VALUE, known ? fmax(longest, (double)latest.value) : NAN);
}

static void add_pressure(struct sheet *sheet, const struct outlook *outlook)
{
    const struct reading pressure = outlook_level(outlook, WIRE_LEVEL_PRESSURE);
    const int64_t since = outlook->world->levels[WIRE_LEVEL_PRESSURE].value;
    const bool waits = pressure.value > 0;
    struct sheet_row *row = SHEET_ADD_ROW(sheet, .name = "UnderPressure", .label = "Under pressure for",
                                          .type = SHEET_TIME, .tone = waits ? SHEET_WARNING : SHEET_PLAIN,
                                          .note = waits ? "nothing was released yet" : pressure.note);
    sheet_set(row, VALUE, waits ? (double)larger(outlook->until - since, 0) : pressure.value);
}

void memory_sheets_add(struct sheets *sheets, const struct outlook *outlook)
{
    static const struct sheet_column columns[] = {[VALUE] = {"value", "VALUE", SHEET_BY_ROW, .importance = 0}};
    add_residency(sheets, outlook);
    struct sheet *sheet =
        OUTLOOK_ADD_SHEET(outlook, sheets, .name = "world_memory", .title = "memory", SHEET_COLUMNS(columns),
                          .basis.scope = stands_for_all(outlook) ? "process" : "world");
    add_slope(sheet, outlook, "HeapSlope", "Heap slope", &outlook->worlds->heap);
    add_slope(sheet, outlook, "ResidentSlope", "RSS slope", &outlook->worlds->resident);
    if (!stands_for_all(outlook)) {
        add_release(sheet, outlook);
        add_pressure(sheet, outlook);
    }
}
