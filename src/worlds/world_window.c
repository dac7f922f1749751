#include "worlds/world_window.h"

#include "base/clock.h"
#include "segment/section_cache.h"

#include <math.h>

#define SHORTEST_WINDOW (10 * SECOND)

struct outlook outlook_of(const struct worlds *worlds, size_t id, const struct world_moment *moment)
{
    const struct world *world = &worlds->items[id];
    const int64_t usual = moment->time - SHORTEST_WINDOW;
    const int64_t after = larger(moment->given > 0 ? smaller(moment->given, usual) : usual, worlds->lost_until);
    return (struct outlook){.worlds = worlds,
                            .world = world,
                            .after = after,
                            .until = moment->time,
                            .length = larger(moment->time - larger(after, world->began), 0),
                            .present = moment->present};
}

static bool stood_then(const struct outlook *outlook, size_t level, int64_t time)
{
    const int64_t changed = outlook->world->levels[level].time;
    return changed != UNAVAILABLE && changed <= time;
}

bool outlook_knows_level(const struct outlook *outlook, size_t level)
{
    return stood_then(outlook, level, outlook->present ? INT64_MAX : outlook->until);
}

bool outlook_knows_track(const struct outlook *outlook, size_t track)
{
    return track_latest(&outlook->world->tracks[track], outlook->until) != NULL;
}

/* A level has no past, but for the figures, whose reports are in the ring too. */
struct reading outlook_level(const struct outlook *outlook, size_t level)
{
    const struct world *world = outlook->world;
    if (outlook_knows_level(outlook, level))
        return (struct reading){(double)world->levels[level].value, ""};
    if (level < WIRE_WORLD_FIGURE_COUNT && outlook_knows_track(outlook, level))
        return (struct reading){(double)track_latest(&world->tracks[level], outlook->until)->value, ""};
    return (struct reading){NAN, world->levels[level].time == UNAVAILABLE ? NOT_REPORTED : "not kept for this moment"};
}

int64_t outlook_budget(const struct outlook *outlook, int64_t time)
{
    const struct track_point *report = track_latest(&outlook->world->tracks[LLM_WORLD_FRAME_BUDGET], time);
    if (stood_then(outlook, LLM_WORLD_FRAME_BUDGET, time))
        return outlook->world->levels[LLM_WORLD_FRAME_BUDGET].value;
    if (report)
        return report->value;
    /* Where earlier reports may have been lost, the first that is known is a better guess than the default. */
    const struct track *reports = &outlook->world->tracks[LLM_WORLD_FRAME_BUDGET];
    return outlook->worlds->lost_until > 0 && reports->count > 0 ? reports->points[0].value : WIRE_DEFAULT_FRAME_BUDGET;
}

struct stretch outlook_stretch(const struct outlook *outlook, size_t track)
{
    return track_between(&outlook->world->tracks[track], outlook->after, outlook->until);
}

double outlook_per_second(const struct outlook *outlook, double amount)
{
    return outlook->length > 0 ? amount * SECOND / (double)outlook->length : NAN;
}

struct sheet_basis outlook_basis(const struct outlook *outlook, double samples)
{
    return (struct sheet_basis){.window = outlook->length,
                                .rate = outlook->length > 0 ? outlook_per_second(outlook, samples) : 0,
                                .scope = "world"};
}

struct sheet *outlook_add_sheet(const struct outlook *outlook, struct sheets *sheets, struct sheet head)
{
    head.subject = outlook->world->name;
    head.order = SHEET_FIXED;
    struct sheet *sheet = sheets_add(sheets, &head);
    if (sheet)
        sheet->title = sheet_format(sheet, "%s: %s", *head.subject ? head.subject : "All worlds", head.title);
    return sheet;
}
