/* The overview, and each world's frames. */
#include "worlds/world_tables.h"

#include <math.h>

enum { MEAN, P95, MAX, OVER, RUN, RUN_TIME, FRAMES, BUDGET };

/* The overview has those before RUN. */
static const struct sheet_column columns[] = {
    [MEAN] = {"mean", "AVG", SHEET_TIME, .importance = 5},
    [P95] = {"p95", "P95", SHEET_TIME, .importance = 6},
    [MAX] = {"max", "PEAK", SHEET_TIME, .importance = 5},
    [OVER] = {"over_budget", "OVER", SHEET_COUNT, .importance = 4},
    [RUN] = {"longest_run", "RUN", SHEET_COUNT, .importance = 3},
    [RUN_TIME] = {"longest_run_time", "RUN TIME", SHEET_TIME, .importance = 1},
    [FRAMES] = {"frames", "COUNT", SHEET_COUNT, .importance = 2},
    [BUDGET] = {"budget", "BUDGET", SHEET_TIME, .importance = 0},
};

struct run {
    double frames, time;
};

struct overruns {
    double count;
    struct run longest; /* by its frames, and then by its time */
};

static struct overruns overruns_of(const struct outlook *outlook, struct stretch frames, enum frame_choice choice)
{
    struct overruns over = {0};
    struct run run = {0};
    for (size_t i = 0; i < frames.count; i++) {
        const struct track_point *frame = &frames.points[i];
        const bool is_over = point_is_chosen(frame, choice) && frame->value > outlook_budget(outlook, frame->time);
        run = is_over ? (struct run){run.frames + 1, run.time + (double)frame->value} : (struct run){0};
        over.count += is_over;
        if (run.frames > over.longest.frames || (run.frames == over.longest.frames && run.time > over.longest.time))
            over.longest = run;
    }
    return over;
}

static bool has_had_frames(const struct outlook *outlook)
{
    return outlook_knows_level(outlook, WIRE_LEVEL_FRAME) || outlook_knows_track(outlook, TRACK_FRAMES);
}

static struct sheet_row *add_frame_row(struct sheet *sheet, struct sheet_row head, const struct outlook *outlook,
                                       enum frame_choice choice)
{
    const struct stretch frames = outlook_stretch(outlook, TRACK_FRAMES);
    const struct spread spread = stretch_spread(frames, choice);
    const struct overruns over = overruns_of(outlook, frames, choice);
    const bool any = spread.count > 0;
    head.note = any ? "" : has_had_frames(outlook) ? NONE_IN_WINDOW : NOT_REPORTED;
    head.tone = spread.p95 > (double)outlook_budget(outlook, outlook->until) ? SHEET_WARNING : head.tone;
    struct sheet_row *row = sheet_add_row(sheet, &head);
    sheet_set(row, MEAN, spread.mean);
    sheet_set(row, P95, spread.p95);
    sheet_set(row, MAX, spread.max);
    sheet_set(row, OVER, any ? over.count : NAN);
    sheet_set(row, FRAMES, has_had_frames(outlook) ? spread.count : NAN);
    if (choice == ALL_POINTS) {
        sheet_set(row, RUN, any ? over.longest.frames : NAN);
        sheet_set(row, RUN_TIME, any ? over.longest.time : NAN);
    }
    return row;
}

static struct sheet_basis basis_of_frames(const struct outlook *outlook)
{
    return outlook_basis(outlook, (double)outlook_stretch(outlook, TRACK_FRAMES).count);
}

static void add_frames(struct sheets *sheets, const struct outlook *outlook)
{
    const int64_t budget = outlook_budget(outlook, outlook->until);
    struct sheet *sheet =
        OUTLOOK_ADD_SHEET(outlook, sheets, .name = "world_frames", .title = "frames", .row_title = "FRAMES",
                          SHEET_COLUMNS(columns), .basis = basis_of_frames(outlook));
    if (sheet)
        sheet->description = sheet_format(sheet, "budget %.1f ms", (double)budget / 1e6);
    struct sheet_row *all =
        add_frame_row(sheet, (struct sheet_row){.name = "All", .tone = SHEET_STRONG}, outlook, ALL_POINTS);
    sheet_set_int(all, BUDGET, budget);
    add_frame_row(sheet, (struct sheet_row){.name = "Steady"}, outlook, STEADY_FRAMES);
    add_frame_row(sheet, (struct sheet_row){.name = "Streaming"}, outlook, STREAMING_FRAMES);
}

static bool is_shown(const struct world *world, const struct world_moment *moment)
{
    return world->name && (moment->present || world->began < moment->time);
}

static bool add_overview(struct sheets *sheets, const struct worlds *worlds, const struct world_moment *moment)
{
    bool any = false;
    struct sheet *sheet = NULL;
    for (size_t id = 1; id < worlds->count; id++) {
        const char *name = worlds->items[id].name;
        if (!is_shown(&worlds->items[id], moment))
            continue;
        if (!any)
            sheet = SHEET_ADD(sheets, .name = "world", .title = "Worlds", .description = "their frames' time",
                              .row_title = "WORLD", .columns = columns, .column_count = RUN, .order = SHEET_FIXED,
                              .basis.scope = "world");
        any = true;
        const struct outlook outlook = outlook_of(worlds, id, moment);
        add_frame_row(sheet, (struct sheet_row){.name = name, .link = name, .basis = basis_of_frames(&outlook)},
                      &outlook, ALL_POINTS);
    }
    return any;
}

void world_sheets_add(struct sheets *sheets, const struct worlds *worlds, const struct world_moment *moment)
{
    if ((!moment->present && moment->time <= worlds->lost_until) || !add_overview(sheets, worlds, moment))
        return;
    const struct outlook all = outlook_of(worlds, 0, moment);
    memory_sheets_add(sheets, &all);
    for (size_t id = 1; id < worlds->count; id++) {
        if (!is_shown(&worlds->items[id], moment))
            continue;
        const struct outlook outlook = outlook_of(worlds, id, moment);
        add_frames(sheets, &outlook);
        streaming_sheets_add(sheets, &outlook);
        memory_sheets_add(sheets, &outlook);
        engine_sheets_add(sheets, &outlook);
    }
}
