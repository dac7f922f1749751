#include "assets/demand_ranking.h"

#include "assets/asset_names.h"
#include "assets/demand_text.h"
#include "base/mem.h"
#include "base/name_map.h"
#include "base/plural.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* The sheet is made several times a second. */
enum { MOST_ROWS = 5000 };

bool name_holds(const char *asset, const char *text)
{
    return strcasestr(asset, text) != NULL;
}

/* Of those that wait, the one that has waited longest comes first; of the others, the latest. */
static int compare_urgency(const void *left, const void *right)
{
    const struct roster_entry *a = left, *b = right;
    if (a->standing != b->standing)
        return (int)a->standing - (int)b->standing;
    if (a->changed != b->changed)
        return (a->changed < b->changed) == (a->standing <= DEMAND_PENDING) ? -1 : 1;
    const int by_name = strcmp(a->demand->asset, b->demand->asset);
    return by_name ? by_name : (a->demand->key > b->demand->key) - (a->demand->key < b->demand->key);
}

bool roster_make(struct roster *roster, const struct demand_view *view, name_matcher *matches, const char *text)
{
    *roster = (struct roster){.entries = mem_new((view->list->count + 1) * sizeof *roster->entries)};
    if (!roster->entries)
        return false;
    for (size_t i = 0; i < view->list->count; i++) {
        const struct demand *item = view->list->items[i];
        if (!demand_is_seen(item, view) || !matches(item->asset, text))
            continue;
        const struct demand demand = demand_seen(item, view);
        roster->entries[roster->count++] = (struct roster_entry){item, demand_standing(&demand, view), demand.changed};
    }
    qsort(roster->entries, roster->count, sizeof *roster->entries, compare_urgency);
    return true;
}

bool roster_keep_one_for_each_asset(struct roster *roster)
{
    struct name_map seen = {0};
    size_t kept = 0, ignored;
    bool done = true;
    for (size_t i = 0; done && i < roster->count; i++) {
        if (!name_map_get(&seen, roster->entries[i].demand->asset, &ignored)) {
            done = name_map_put(&seen, roster->entries[i].demand->asset, 0);
            roster->entries[kept++] = roster->entries[i];
        }
    }
    name_map_free(&seen);
    roster->count = kept;
    roster->is_by_asset = true;
    return done;
}

enum { STANDING, STATE, TIME, REASON, WORLD, ID, GENERATION, REVISION, TARGET };

static const struct sheet_column columns[] = {
    [STANDING] = {"standing", "STANDING", SHEET_TEXT, .importance = 8},
    [STATE] = {"state", "STATE", SHEET_TEXT, .importance = 9},
    [TIME] = {"time", "TIME", SHEET_TIME, .importance = 5},
    [REASON] = {"reason", "REASON", SHEET_TEXT, .importance = 7},
    [WORLD] = {"world", "WORLD", SHEET_TEXT, .importance = 6},
    [ID] = {"demand", "DEMAND", SHEET_TEXT, .importance = 4},
    [GENERATION] = {"generation", "GEN", SHEET_TEXT, .importance = 1},
    [REVISION] = {"revision", "REVISION", SHEET_TEXT, .importance = 2},
    [TARGET] = {"target", "TARGET", SHEET_TEXT, .importance = 3},
};

/* The one thing that most helps to tell why it stands where it does. */
static const char *reason_of(struct sheet *sheet, const struct demand *demand, enum demand_standing standing)
{
    const struct demand_event *setback = demand_setback(demand);
    if (setback && *setback->reason)
        return setback->reason;
    if (demand->built_target && standing <= DEMAND_FALLBACK && demand->last_good < LLM_ASSET_INSTALLED)
        return sheet_format(sheet, "built as %s", artifact_phrase(demand->built_revision, demand->built_target).text);
    if (*demand->held_for && !demand_is_finished(demand))
        return demand->held_for;
    return demand->faults > 0 ? sheet_format(sheet, "%" PRIu32 " fault%s", demand->faults, plural(demand->faults)) : "";
}

/* A column that is blank in every row takes no room. */
static void set_if_any(struct sheet_row *row, size_t column, const char *text)
{
    if (*text)
        sheet_set_text(row, column, text);
}

static void add_row(struct sheet *sheet, const struct roster_entry *entry, const struct demand_view *view,
                    bool for_asset)
{
    static const enum sheet_tone tones[DEMAND_STANDING_COUNT] = {
        [DEMAND_STUCK] = SHEET_BAD, [DEMAND_FALLBACK] = SHEET_WARNING, [DEMAND_UNASKED] = SHEET_FAINT};
    const struct demand demand = demand_seen(entry->demand, view);
    const bool has_id = demand.flags & DEMAND_HAS_ID;
    const char *link =
        has_id && !for_asset ? sheet_format(sheet, "%s #%" PRIu64, demand.asset, demand.id) : demand.asset;
    struct sheet_row *row =
        SHEET_ADD_ROW(sheet, .name = link, .label = demand.asset, .link = link, .tone = tones[entry->standing]);
    sheet_set_text(row, STANDING, demand_standing_name(entry->standing));
    sheet_set_text(row, STATE, asset_state_name(demand.state));
    sheet_set_int(row, TIME,
                  entry->standing <= DEMAND_PENDING ? demand_wait(&demand, view) : demand.changed - demand.began);
    set_if_any(row, REASON, reason_of(sheet, &demand, entry->standing));
    set_if_any(row, WORLD, demand.world);
    set_if_any(row, ID, has_id ? sheet_format(sheet, "%" PRIu64, demand.id) : "");
    set_if_any(row, GENERATION,
               demand.flags & DEMAND_HAS_GENERATION ? sheet_format(sheet, "%" PRIu64, demand.generation) : "");
    set_if_any(row, REVISION, demand.revision);
    set_if_any(row, TARGET, demand.target);
}

struct sheet *roster_add_sheet(struct sheets *sheets, struct sheet head, const struct roster *roster,
                               const struct demand_view *view)
{
    head.row_title = "ASSET";
    head.columns = columns;
    head.column_count = COUNT_OF(columns);
    head.order = SHEET_AS_ADDED;
    struct sheet *sheet = sheets_add(sheets, &head);
    for (size_t i = 0; i < roster->count && i < MOST_ROWS; i++)
        add_row(sheet, &roster->entries[i], view, roster->is_by_asset);
    return sheet;
}

static void say_counts(struct sheet *sheet, const struct demand_view *view)
{
    const struct demand_counts counts = demands_count(view);
    struct phrase parts = {0};
    for (enum demand_standing standing = 0; standing < DEMAND_STANDING_COUNT; standing++)
        if (standing == DEMAND_STUCK || counts.by_standing[standing] > 0)
            phrase_add(&parts, ", ", "%" PRId64 " %s", counts.by_standing[standing], demand_standing_name(standing));
    if (counts.faults > 0)
        phrase_add(&parts, "; ", "%" PRId64 " fault%s", counts.faults, plural(counts.faults));
    sheet_say(sheet, "%" PRId64 " demand%s: %s.", counts.all, plural(counts.all), parts.text);
    if (view->list->dropped_finished + view->list->dropped_unfinished > 0)
        sheet_say(sheet, "Dropped for lack of room: %" PRId64 " finished, %" PRId64 " unfinished.",
                  view->list->dropped_finished, view->list->dropped_unfinished);
}

bool roster_is_empty(struct error *error)
{
    return error_set(error, "no demand for an asset is known; trace them with <llm/asset.h>, or add a cooker's or a "
                            "patcher's log with --events FILE");
}

bool roster_make_view(struct sheets *sheets, const struct demand_view *view, const struct snapshot *moment,
                      const char *text, struct error *error)
{
    struct roster roster;
    if (view->list->count == 0)
        return roster_is_empty(error);
    if (!roster_make(&roster, view, name_holds, text))
        return error_set(error, "out of memory");
    const struct sheet head = {.name = "demands",
                               .title = "Assets",
                               .description = view->has_ended
                                                  ? "stuck: unfinished when the program ended"
                                                  : "stuck: Failed, Stale, or unfinished and silent for 2 s"};
    static_assert(DEMAND_STUCK_AFTER / MILLISECOND == 2000, "as the description says");
    struct sheet *sheet = roster_add_sheet(sheets, head, &roster, view);
    say_counts(sheet, view);
    if (*text)
        sheet_say(sheet, "Those whose asset's name holds '%s': %zu.", text, roster.count);
    if (roster.count > MOST_ROWS)
        sheet_say(sheet, "The first %d are listed; 'stat assets TEXT' and 'why' search them all.", MOST_ROWS);
    mem_free(roster.entries);

    const struct sheet *stages = sheets_find(&moment->sheets, ASSET_STAGES_SHEET, "");
    if (stages)
        sheets_add_copy(sheets, stages);
    else
        demands_add_stages_sheet(sheets, view);
    return true;
}
