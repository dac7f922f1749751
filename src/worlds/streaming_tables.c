/* What a world streams, and how long its demands take. */
#include "worlds/world_tables.h"

#include <math.h>

enum { VALUE, EVENTS };

static void add_level(struct sheet *sheet, const char *name, const char *label, struct reading reading)
{
    sheet_set(SHEET_ADD_ROW(sheet, .name = name, .label = label, .type = SHEET_COUNT, .note = reading.note), VALUE,
              reading.value);
}

static void add_flow(struct sheet *sheet, const struct outlook *outlook, struct sheet_row head, size_t track)
{
    const bool known =
        outlook_knows_level(outlook, WIRE_LEVEL_OBJECTS) || outlook_knows_track(outlook, TRACK_STREAMED_IN);
    const struct spread spread = stretch_spread(outlook_stretch(outlook, track), ALL_POINTS);
    head.note = known ? "" : NOT_REPORTED;
    head.basis = outlook_basis(outlook, 0);
    struct sheet_row *row = sheet_add_row(sheet, &head);
    sheet_set(row, VALUE,
              known ? outlook_per_second(outlook, head.type == SHEET_RATE ? spread.count : spread.sum) : NAN);
    if (head.type == SHEET_RATE)
        sheet_set(row, EVENTS, known ? spread.count : NAN);
}

static void add_preload_success(struct sheet *sheet, const struct outlook *outlook)
{
    const bool known =
        outlook_knows_level(outlook, WIRE_LEVEL_PRELOADS) || outlook_knows_track(outlook, TRACK_PRELOADED);
    const struct spread spread = stretch_spread(outlook_stretch(outlook, TRACK_PRELOADED), ALL_POINTS);
    const char *absence = known ? NONE_IN_WINDOW : NOT_REPORTED;
    struct sheet_row *row =
        SHEET_ADD_ROW(sheet, .name = "PreloadSuccess", .label = "Preload success", .type = SHEET_RATIO,
                      .note = spread.count > 0 ? "" : absence, .basis = outlook_basis(outlook, 0));
    sheet_set(row, VALUE, spread.mean);
    sheet_set(row, EVENTS, known ? spread.count : NAN);
}

static void add_streaming(struct sheets *sheets, const struct outlook *outlook)
{
    static const struct sheet_column columns[] = {[VALUE] = {"value", "VALUE", SHEET_BY_ROW, .importance = 1},
                                                  [EVENTS] = {"count", "COUNT", SHEET_COUNT, .importance = 0}};
    static const struct {
        struct sheet_row head;
        size_t track;
    } flows[] = {
        {{.name = "In", .label = "Streamed in", .type = SHEET_RATE}, TRACK_STREAMED_IN},
        {{.name = "Out", .label = "Streamed out", .type = SHEET_RATE}, TRACK_STREAMED_OUT},
        {{.name = "Bytes", .label = "Bytes in", .type = SHEET_BYTE_RATE}, TRACK_STREAMED_IN},
        {{.name = "QuickReentries", .label = "Quick re-entries", .type = SHEET_RATE}, TRACK_REENTERED},
    };
    struct sheet *sheet = OUTLOOK_ADD_SHEET(outlook, sheets, .name = "world_streaming", .title = "streaming",
                                            SHEET_COLUMNS(columns), .basis.scope = "world");
    add_level(sheet, "Candidates", NULL, outlook_level(outlook, LLM_WORLD_CANDIDATES));
    add_level(sheet, "Objects", "Resident objects", outlook_level(outlook, WIRE_LEVEL_OBJECTS));
    for (size_t i = 0; i < sizeof flows / sizeof *flows; i++)
        add_flow(sheet, outlook, flows[i].head, flows[i].track);
    add_level(sheet, "PendingPreloads", "Pending preloads", outlook_level(outlook, WIRE_LEVEL_PRELOADS));
    add_preload_success(sheet, outlook);
}

enum { MEAN, P95, MAX, DEMANDS };

static void add_wait(struct sheet *sheet, const struct outlook *outlook, const char *name, const char *label,
                     size_t track)
{
    const bool applies = track != TRACK_FIRST_PRESENTED || !outlook->world->is_server;
    const bool known = applies && outlook_knows_track(outlook, track);
    const struct spread spread =
        stretch_spread(known ? outlook_stretch(outlook, track) : (struct stretch){0}, ALL_POINTS);
    const char *absence = applies ? NONE_IN_WINDOW : DRAWS_NOTHING;
    struct sheet_row *row = SHEET_ADD_ROW(sheet, .name = name, .label = label, .note = spread.count > 0 ? "" : absence);
    sheet_set(row, MEAN, spread.mean);
    sheet_set(row, P95, spread.p95);
    sheet_set(row, MAX, spread.max);
    sheet_set(row, DEMANDS, known ? spread.count : NAN);
}

static void add_waits(struct sheets *sheets, const struct outlook *outlook)
{
    static const struct sheet_column columns[] = {[MEAN] = {"mean", "AVG", SHEET_TIME, .importance = 1},
                                                  [P95] = {"p95", "P95", SHEET_TIME, .importance = 2},
                                                  [MAX] = {"max", "PEAK", SHEET_TIME, .importance = 1},
                                                  [DEMANDS] = {"count", "COUNT", SHEET_COUNT, .importance = 0}};
    struct sheet *sheet =
        OUTLOOK_ADD_SHEET(outlook, sheets, .name = "world_demands", .title = "demands", .row_title = "TIME TO",
                          SHEET_COLUMNS(columns), .basis = outlook_basis(outlook, 0));
    add_wait(sheet, outlook, "LogicallyReady", "Logically ready", TRACK_LOGICALLY_READY);
    add_wait(sheet, outlook, "FirstPresented", "First presented", TRACK_FIRST_PRESENTED);
}

void streaming_sheets_add(struct sheets *sheets, const struct outlook *outlook)
{
    add_streaming(sheets, outlook);
    add_waits(sheets, outlook);
}
