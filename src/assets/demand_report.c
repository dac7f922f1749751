#include "assets/demand_report.h"

#include "assets/asset_names.h"
#include "assets/demand_text.h"
#include "base/plural.h"
#include "base/text.h"
#include "snapshot/table_text.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum { TOLD_FALLBACKS = 3 };

#define CHECK_BUILD "the build, target compatibility, dependencies"
#define CHECK_DELIVERY "the queue, the download, its checksum, temporary files, the atomic switch"
#define CHECK_SCENE "an old generation, the actor, components, materials, the main thread's apply queue"

/* By the last good state. */
static const char *const checks[WIRE_STATE_COUNT] = {
    [LLM_ASSET_NONE] = "whether anything works on it; a cooker's or a patcher's log joins with --events FILE",
    [LLM_ASSET_SOURCE_VALIDATED] = CHECK_BUILD,
    [LLM_ASSET_ARTIFACT_BUILT] = CHECK_BUILD,
    [LLM_ASSET_ARTIFACT_VERIFIED] = CHECK_DELIVERY,
    [LLM_ASSET_ACQUIRED] = CHECK_DELIVERY,
    [LLM_ASSET_INSTALLED] = "the memory budget, references, eviction",
    [LLM_ASSET_RESIDENT] = CHECK_SCENE,
    [LLM_ASSET_MATERIALIZED] = CHECK_SCENE,
    [LLM_ASSET_PRESENTATION_READY] = "bounds, culling, hidden state, the material pass, the scene proxy, the camera",
};

struct demand_report {
    const struct why_inputs *inputs;
    const struct demand_ranking *ranking;
    struct demand demand;
    enum demand_status status;
    struct table *table;
};

static struct value_text text_of(enum table_type type, int64_t value)
{
    return table_value_text(type, (double)value);
}

static void say_status(const struct demand_report *report)
{
    const struct demand *demand = &report->demand;
    const struct demand_view *view = &report->inputs->demands;
    const struct demand_event *arrival = demand_event_to(demand, demand->state), *setback = demand_setback(demand);
    const struct value_text life = text_of(TABLE_TIME, demand->changed - demand->began);
    struct demand_text where = {0}, cause = {0};
    demand_text_add(&where, "", "%s", arrival ? demand_text_state(arrival).text : "its beginning");
    if (setback && setback != arrival)
        demand_text_add(&cause, "", ", after %s", demand_text_state(setback).text);

    if (report->status <= DEMAND_PENDING)
        table_say(report->table, "%s at %s for %s%s%s.", report->status == DEMAND_STUCK ? "Stuck" : "Pending",
                  where.text, text_of(TABLE_TIME, demand_wait(demand, view)).text, cause.text,
                  view->has_ended ? ", when the program ended" : "");
    else if (report->status == DEMAND_FALLBACK)
        table_say(report->table, "A fallback was presented in its place%s.", cause.text);
    else if (report->status == DEMAND_UNASKED)
        table_say(report->table, "It has reached %s, and no demand for it is known.", where.text);
    else if (demand->state == LLM_ASSET_CANCELLED)
        table_say(report->table, "%s after %s.", where.text, life.text);
    else if (demand->state == LLM_ASSET_FIRST_PRESENTED)
        table_say(report->table, "It reached the screen after %s.", life.text);
    else
        table_say(report->table, "It was logically ready after %s, which is where a dedicated server ends.", life.text);
}

static void say_diagnosis(const struct demand_report *report)
{
    const struct demand *demand = &report->demand;
    if (*demand->held_for && !demand_is_finished(demand))
        table_say(report->table, "Held for: %s", demand->held_for);
    if (demand->built_target)
        table_say(report->table, "Near miss: it was built as %s, but this demand wants %s.",
                  demand_text_artifact(demand->built_revision, demand->built_target).text,
                  demand_text_artifact(demand->revision, demand->target).text);
    table_say(report->table, "Last good state: %s", asset_state_name(demand->last_good));
    const char *check =
        demand->built_target && demand->last_good == LLM_ASSET_NONE ? CHECK_BUILD : checks[demand->last_good];
    if (check)
        table_say(report->table, "Check: %s", check);
}

const struct demand *demand_report_successor(const struct demand_ranking *ranking, const struct demand *demand)
{
    for (const struct demand_ranking_entry *entry = ranking->entries; entry < ranking->entries + ranking->count;
         entry++)
        if (entry->status == DEMAND_FINISHED && entry->demand->began > demand->began &&
            entry->demand->state != LLM_ASSET_CANCELLED && strcmp(entry->demand->world, demand->world) == 0)
            return entry->demand;
    return NULL;
}

static void say_notes(const struct demand_report *report)
{
    const struct demand *demand = &report->demand, *successor = demand_report_successor(report->ranking, demand);
    if (successor && report->status != DEMAND_FINISHED)
        table_say(report->table, "Since then, %s has reached %s.", demand_text_name(successor).text,
                  asset_state_name(successor->state));
    struct demand_text faults = {0};
    uint32_t listed = 0;
    for (const struct demand_event *event = demand->events; event < demand->events + demand->event_count; event++)
        if (event->is_fault && ++listed <= WIRE_DEMAND_FAULTS)
            demand_text_add(&faults, ", ", "%s to %s", asset_state_name(event->from), asset_state_name(event->to));
    if (demand->faults > 0)
        table_say(report->table, "Faults: %" PRIu32 " illegal transition%s, which changed nothing: %s%s",
                  demand->faults, plural(demand->faults), faults.text,
                  demand->faults > listed || listed > WIRE_DEMAND_FAULTS ? ", ..." : "");
    if (demand->flags & DEMAND_WAS_DROPPED)
        table_say(report->table, "Its earlier events were dropped for lack of room.");
}

/* Among finished demands, the ranking has the latest first. */
static void say_fallbacks(const struct demand_report *report)
{
    const struct demand_ranking *ranking = report->ranking;
    struct demand_text told = {0};
    size_t count = 0;
    for (const struct demand_ranking_entry *entry = ranking->entries; entry < ranking->entries + ranking->count;
         entry++) {
        const struct demand other = demand_seen(entry->demand, &report->inputs->demands);
        const struct demand_event *fallback = demand_event_to(&other, LLM_ASSET_FALLBACK);
        if (!fallback || other.key == report->demand.key || other.began > report->demand.began ||
            ++count > TOLD_FALLBACKS)
            continue;
        const struct demand_event *setback = demand_setback(&other);
        demand_text_add(&told, "; ", "%s at %s, after %s", demand_text_name(&other).text,
                        text_of(TABLE_MOMENT, fallback->end).text,
                        setback ? demand_text_state(setback).text : asset_state_name(fallback->from));
    }
    if (count > TOLD_FALLBACKS)
        demand_text_add(&told, "; ", "and %zu more", count - TOLD_FALLBACKS);
    table_say(report->table, "Earlier fallbacks: %s", count > 0 ? told.text : "none");
}

/* Over the events that give that cost; UNAVAILABLE if none does. */
static int64_t sum_of(const struct demand *demand, enum demand_cost cost)
{
    int64_t sum = UNAVAILABLE;
    for (const struct demand_event *event = demand->events; event < demand->events + demand->event_count; event++) {
        const int64_t term = event->costs[cost];
        if (!event->is_fault && term != UNAVAILABLE)
            sum = sum == UNAVAILABLE ? term : sum + term;
    }
    return sum;
}

static void say_memory(const struct demand_report *report)
{
    const struct snapshot *snapshot = report->inputs->snapshot;
    const struct row *row = snapshot_find(snapshot, GROUP_ASSETS, report->demand.asset);
    const int64_t resident = sum_of(&report->demand, COST_RESIDENT_BYTES);
    struct demand_text memory = {0};
    if (row && row->bytes != UNAVAILABLE && (row->bytes != 0 || row->peak > 0))
        demand_text_add(&memory, "", "%s of heap in the tag set Assets%s%s", text_of(TABLE_BYTES, row->bytes).text,
                        row->peak > row->bytes ? ", peak " : "",
                        row->peak > row->bytes ? text_of(TABLE_BYTES, row->peak).text : "");
    if (resident != UNAVAILABLE)
        demand_text_add(&memory, "; ", "%s resident, as its events say", text_of(TABLE_BYTES, resident).text);
    if (*memory.text)
        table_say(report->table, "Memory: %s", memory.text);
    else if (snapshot->groups[GROUP_ASSETS].on)
        table_say(report->table, "Memory: none in the tag set Assets, which counts inside LLM_SCOPE_DEMAND");
    else if (!snapshot_is_tracked(snapshot))
        table_say(report->table, "Memory: n/a; give resident_bytes in its events");
    else
        table_say(report->table, "Memory: n/a; use %s, or give resident_bytes in its events",
                  snapshot->state == PROCESS_LIVE ? "'tagset Assets on'" : "--tagsets Assets");
}

enum { FROM, END, TIME, REASON, FIRST_COST };

static const struct {
    struct table_column column;
    enum demand_cost cost;
} cost_columns[] = {
    {{"queue", "QUEUE", TABLE_TIME, .importance = 5}, COST_QUEUE_TIME},
    {{"game", "GAME", TABLE_TIME, .importance = 4}, COST_GAME_TIME},
    {{"render", "RENDER", TABLE_TIME, .importance = 4}, COST_RENDER_TIME},
    {{"bytes", "BYTES", TABLE_BYTES, .importance = 3}, COST_BYTES},
    {{"resident", "RESIDENT", TABLE_BYTES, .importance = 3}, COST_RESIDENT_BYTES},
};

/* A cost that no event gives has no column. */
struct timeline {
    struct table_column columns[FIRST_COST + DEMAND_COST_COUNT];
    enum demand_cost costs[FIRST_COST + DEMAND_COST_COUNT];
    size_t count;
};

static struct timeline plan_timeline(const struct demand *demand)
{
    struct timeline timeline = {.columns = {[FROM] = {"from", "FROM", TABLE_TEXT, .importance = 1},
                                            [END] = {"end", "AT", TABLE_MOMENT, .importance = 6},
                                            [TIME] = {"time", "TOOK", TABLE_TIME, .importance = 8},
                                            [REASON] = {"reason", "REASON", TABLE_TEXT, .importance = 7}},
                                .count = FIRST_COST};
    for (size_t i = 0; i < DEMAND_COST_COUNT; i++) {
        if (sum_of(demand, cost_columns[i].cost) != UNAVAILABLE) {
            timeline.columns[timeline.count] = cost_columns[i].column;
            timeline.costs[timeline.count++] = cost_columns[i].cost;
        }
    }
    return timeline;
}

static void add_stage(struct table *table, const struct timeline *timeline, const struct demand_event *event)
{
    const char *to = asset_state_name(event->to), *label = to;
    if (event->is_fault)
        label = table_format(table, "%s (fault)", to);
    else if (event->outcome != wire_outcome_of(event->to))
        label = table_format(table, "%s (%s)", to, asset_outcome_name(event->outcome));
    const enum table_severity severity = event->is_fault || event->outcome == LLM_OUTCOME_FALLBACK ? TABLE_WARNING
                                         : event->outcome == LLM_OUTCOME_SUCCESS                   ? TABLE_PLAIN
                                                                                                   : TABLE_BAD;
    struct table_row *row = TABLE_ADD_ROW(table, .name = to, .label = label, .severity = severity);
    table_set_text(row, FROM, asset_state_name(event->from));
    table_set_int(row, END, event->end);
    table_set_int(row, TIME, event->end - event->begin);
    if (*event->reason)
        table_set_text(row, REASON, event->reason);
    for (size_t i = FIRST_COST; i < timeline->count; i++)
        table_set_int(row, i, event->costs[timeline->costs[i]]);
}

static struct demand_text stages_during(const struct demand *demand, const struct frame_stats *frame)
{
    struct demand_text stages = {0};
    for (const struct demand_event *event = demand->events; event < demand->events + demand->event_count; event++)
        if (!event->is_fault && event->begin < frame->end && event->end > frame_begin(frame))
            demand_text_add(&stages, ", ", "%s", asset_state_name(event->to));
    return stages;
}

static void add_hitches(const struct demand_report *report, struct tables *tables)
{
    static const struct table_column columns[] = {{"end", "AT", TABLE_MOMENT, .importance = 1},
                                                  {"time", "TOOK", TABLE_TIME, .importance = 3},
                                                  {"stages", "DURING", TABLE_TEXT, .importance = 2}};
    const struct timing *timing = report->inputs->timing;
    if (timing->recent.count + timing->kept.count == 0) {
        table_say(report->table, "Hitches: n/a; they need a program that calls llm_frame");
        return;
    }
    struct table *table = NULL;
    int64_t overlapping = 0, kept = 0;
    for (size_t i = 0; i < timing->kept.count; i++) {
        const struct frame_stats *frame = timing->kept.items[i];
        kept += frame->hitch;
        const struct demand_text stages = stages_during(&report->demand, frame);
        if (!frame->hitch || !*stages.text)
            continue;
        if (overlapping++ == 0)
            table = TABLE_ADD(tables, .name = "why_hitches", .subject = report->table->subject,
                              .title = "Hitches during its stages", .row_title = "FRAME", TABLE_COLUMNS(columns));
        struct table_row *row = TABLE_ADD_ROW(table, .name = table_format(table, "%" PRId64, frame->number));
        table_set_int(row, 0, frame->end);
        table_set_int(row, 1, frame->length);
        table_set_text(row, 2, stages.text);
    }
    const struct text count = text_format("%" PRId64, overlapping);
    table_say(report->table, "Hitches: %s overlapped its stages%s", overlapping > 0 ? count.text : "none",
              kept < timing->hitch_count ? ", of those that are still kept" : "");
}

static struct demand_text context_text(const struct demand *demand)
{
    struct demand_text context = demand_text_name(demand);
    if (demand->flags & DEMAND_HAS_GENERATION)
        demand_text_add(&context, ", ", "generation %" PRIu64, demand->generation);
    if (*demand->entity)
        demand_text_add(&context, ", ", "entity %s", demand->entity);
    if (*demand->revision || *demand->target)
        demand_text_add(&context, ", ", "%s", demand_text_artifact(demand->revision, demand->target).text);
    return context;
}

void demand_report_add(struct tables *tables, const struct why_inputs *inputs, const struct demand_ranking *ranking,
                       const struct demand_ranking_entry *entry, size_t number, size_t count)
{
    struct demand_report report = {.inputs = inputs,
                                   .ranking = ranking,
                                   .demand = demand_seen(entry->demand, &inputs->demands),
                                   .status = entry->status};
    const struct demand *demand = &report.demand;
    const struct timeline timeline = plan_timeline(demand);
    struct demand_text title = {0};
    char subject[24];
    snprintf(subject, sizeof subject, "%" PRIx64, demand->key);
    demand_text_add(&title, " ", "%s", demand->asset);
    if (count > 1)
        demand_text_add(&title, " ", "(%zu of %zu)", number, count);
    report.table = TABLE_ADD(tables, .name = "why", .subject = subject, .title = title.text, .row_title = "STAGE",
                             .columns = timeline.columns, .column_count = timeline.count, .order = TABLE_FIXED);

    table_say(report.table, "For %s:", context_text(demand).text);
    say_status(&report);
    say_diagnosis(&report);
    say_notes(&report);
    say_fallbacks(&report);
    say_memory(&report);
    if (demand->flags & DEMAND_ON_SERVER)
        table_say(report.table, "Render figures: n/a on a dedicated server");
    add_hitches(&report, tables);
    for (size_t i = 0; i < demand->event_count; i++)
        add_stage(report.table, &timeline, &demand->events[i]);
}
