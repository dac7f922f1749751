#include "assets/demand_ranking.h"

#include "assets/asset_names.h"
#include "assets/demand_text.h"
#include "base/name_map.h"
#include "base/order.h"
#include "base/plural.h"
#include "base/xalloc.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* The table is made several times a second. */
enum { MOST_ROWS = 5000 };

bool name_contains(const char *asset, const char *text)
{
    return strcasestr(asset, text) != NULL;
}

/* By status. Among waiting demands the longest wait comes first, and among the rest the latest change. */
static int compare_urgency(const void *left, const void *right)
{
    const struct demand_ranking_entry *a = left, *b = right;
    if (a->status != b->status)
        return (int)a->status - (int)b->status;
    if (a->changed != b->changed)
        return (a->changed < b->changed) == (a->status <= DEMAND_PENDING) ? -1 : 1;
    const int by_name = strcmp(a->demand->asset, b->demand->asset);
    return by_name ? by_name : COMPARE(a->demand->key, b->demand->key);
}

void demand_ranking_make(struct demand_ranking *ranking, const struct demand_view *view, name_matcher *matches,
                         const char *text)
{
    *ranking = (struct demand_ranking){.entries = xalloc(view->list->count, sizeof *ranking->entries)};
    for (size_t i = 0; i < view->list->count; i++) {
        const struct demand *item = view->list->items[i];
        if (!demand_is_seen(item, view) || !matches(item->asset, text))
            continue;
        const struct demand demand = demand_seen(item, view);
        ranking->entries[ranking->count++] =
            (struct demand_ranking_entry){item, demand_status(&demand, view), demand.changed};
    }
    qsort(ranking->entries, ranking->count, sizeof *ranking->entries, compare_urgency);
}

void demand_ranking_keep_one_for_each_asset(struct demand_ranking *ranking)
{
    struct name_map seen = {0};
    size_t kept = 0, ignored;
    for (size_t i = 0; i < ranking->count; i++) {
        if (!name_map_get(&seen, ranking->entries[i].demand->asset, &ignored)) {
            name_map_put(&seen, ranking->entries[i].demand->asset, 0);
            ranking->entries[kept++] = ranking->entries[i];
        }
    }
    name_map_free(&seen);
    ranking->count = kept;
    ranking->is_by_asset = true;
}

enum { STATUS, STATE, TIME, REASON, WORLD, ID, GENERATION, REVISION, TARGET };

static const struct table_column columns[] = {
    [STATUS] = {"standing", "STANDING", TABLE_TEXT, .importance = 8},
    [STATE] = {"state", "STATE", TABLE_TEXT, .importance = 9},
    [TIME] = {"time", "TIME", TABLE_TIME, .importance = 5},
    [REASON] = {"reason", "REASON", TABLE_TEXT, .importance = 7},
    [WORLD] = {"world", "WORLD", TABLE_TEXT, .importance = 6},
    [ID] = {"demand", "DEMAND", TABLE_TEXT, .importance = 4},
    [GENERATION] = {"generation", "GEN", TABLE_TEXT, .importance = 1},
    [REVISION] = {"revision", "REVISION", TABLE_TEXT, .importance = 2},
    [TARGET] = {"target", "TARGET", TABLE_TEXT, .importance = 3},
};

/* The one fact that best explains the demand's state. */
static const char *reason_of(struct table *table, const struct demand *demand, enum demand_status status)
{
    const struct demand_event *setback = demand_setback(demand);
    if (setback && *setback->reason)
        return setback->reason;
    if (demand->built_target && status <= DEMAND_FALLBACK && demand->last_good < LLM_ASSET_INSTALLED)
        return table_format(table, "built as %s",
                            demand_text_artifact(demand->built_revision, demand->built_target).text);
    if (*demand->held_for && !demand_is_finished(demand))
        return demand->held_for;
    return demand->faults > 0 ? table_format(table, "%" PRIu32 " fault%s", demand->faults, plural(demand->faults)) : "";
}

/* A column that is blank in every row takes no room. */
static void set_if_any(struct table_row *row, size_t column, const char *text)
{
    if (*text)
        table_set_text(row, column, text);
}

static void add_row(struct table *table, const struct demand_ranking_entry *entry, const struct demand_view *view,
                    bool for_asset)
{
    static const enum table_severity severities[DEMAND_STATUS_COUNT] = {
        [DEMAND_STUCK] = TABLE_BAD, [DEMAND_FALLBACK] = TABLE_WARNING, [DEMAND_UNASKED] = TABLE_FAINT};
    const struct demand demand = demand_seen(entry->demand, view);
    const bool has_id = demand.flags & DEMAND_HAS_ID;
    const char *link =
        has_id && !for_asset ? table_format(table, "%s #%" PRIu64, demand.asset, demand.id) : demand.asset;
    struct table_row *row =
        TABLE_ADD_ROW(table, .name = link, .label = demand.asset, .link = link, .severity = severities[entry->status]);
    table_set_text(row, STATUS, demand_status_name(entry->status));
    table_set_text(row, STATE, asset_state_name(demand.state));
    table_set_int(row, TIME,
                  entry->status <= DEMAND_PENDING ? demand_wait(&demand, view) : demand.changed - demand.began);
    set_if_any(row, REASON, reason_of(table, &demand, entry->status));
    set_if_any(row, WORLD, demand.world);
    set_if_any(row, ID, has_id ? table_format(table, "%" PRIu64, demand.id) : "");
    set_if_any(row, GENERATION,
               demand.flags & DEMAND_HAS_GENERATION ? table_format(table, "%" PRIu64, demand.generation) : "");
    set_if_any(row, REVISION, demand.revision);
    set_if_any(row, TARGET, demand.target);
}

struct table *demand_ranking_add_table(struct tables *tables, struct table head, const struct demand_ranking *ranking,
                                       const struct demand_view *view)
{
    head.row_title = "ASSET";
    head.columns = columns;
    head.column_count = COUNT_OF(columns);
    head.order = TABLE_AS_ADDED;
    struct table *table = tables_add(tables, &head);
    for (size_t i = 0; i < ranking->count && i < MOST_ROWS; i++)
        add_row(table, &ranking->entries[i], view, ranking->is_by_asset);
    return table;
}

static void say_counts(struct table *table, const struct demand_view *view)
{
    const struct demand_counts counts = demand_status_count(view);
    struct demand_text parts = {0};
    for (enum demand_status status = 0; status < DEMAND_STATUS_COUNT; status++)
        if (status == DEMAND_STUCK || counts.by_status[status] > 0)
            demand_text_add(&parts, ", ", "%" PRId64 " %s", counts.by_status[status], demand_status_name(status));
    if (counts.faults > 0)
        demand_text_add(&parts, "; ", "%" PRId64 " fault%s", counts.faults, plural(counts.faults));
    table_say(table, "%" PRId64 " demand%s: %s.", counts.all, plural(counts.all), parts.text);
    if (view->list->dropped_finished + view->list->dropped_unfinished > 0)
        table_say(table, "Dropped for lack of room: %" PRId64 " finished, %" PRId64 " unfinished.",
                  view->list->dropped_finished, view->list->dropped_unfinished);
}

bool demand_ranking_no_demands(struct error *error)
{
    return error_set(error, "no demand for an asset is known; trace them with <llm/asset.h>, or add a cooker's or a "
                            "patcher's log with --events FILE");
}

bool demand_ranking_make_view(struct tables *tables, const struct demand_view *view, const struct snapshot *snapshot,
                              const char *text, struct error *error)
{
    struct demand_ranking ranking;
    if (view->list->count == 0)
        return demand_ranking_no_demands(error);
    demand_ranking_make(&ranking, view, name_contains, text);
    const struct table head = {.name = "demands",
                               .title = "Assets",
                               .description = view->has_ended
                                                  ? "stuck: unfinished when the program ended"
                                                  : "stuck: Failed, Stale, or unfinished and silent for 2 s"};
    static_assert(DEMAND_STUCK_AFTER / MILLISECOND == 2000, "as the description says");
    struct table *table = demand_ranking_add_table(tables, head, &ranking, view);
    say_counts(table, view);
    if (*text)
        table_say(table, "Those whose asset's name holds '%s': %zu.", text, ranking.count);
    if (ranking.count > MOST_ROWS)
        table_say(table, "The first %d are listed; 'stat assets TEXT' and 'why' search them all.", MOST_ROWS);
    free(ranking.entries);

    const struct table *stages = tables_find(&snapshot->tables, ASSET_STAGES_TABLE, "");
    if (stages)
        tables_add_copy(tables, stages);
    else
        demand_status_add_stages(tables, view);
    return true;
}
