#include "assets/demand_report.h"

#include "assets/asset_names.h"
#include "assets/demand_text.h"
#include "base/mem.h"
#include "base/plural.h"
#include "snapshot/row_values.h"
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

struct account {
    const struct evidence *evidence;
    const struct roster *roster;
    struct demand demand;
    enum demand_standing standing;
    struct sheet *sheet;
};

static struct sheet_text text_of(enum sheet_type type, int64_t value)
{
    return sheet_value_text(type, (double)value);
}

static void say_standing(const struct account *account)
{
    const struct demand *demand = &account->demand;
    const struct demand_view *view = &account->evidence->demands;
    const struct demand_event *arrival = demand_event_to(demand, demand->state), *setback = demand_setback(demand);
    const struct sheet_text life = text_of(SHEET_TIME, demand->changed - demand->began);
    struct phrase where = {0}, cause = {0};
    phrase_add(&where, "", "%s", arrival ? arrival_phrase(arrival).text : "its beginning");
    if (setback && setback != arrival)
        phrase_add(&cause, "", ", after %s", arrival_phrase(setback).text);

    if (account->standing <= DEMAND_PENDING)
        sheet_say(account->sheet, "%s at %s for %s%s%s.", account->standing == DEMAND_STUCK ? "Stuck" : "Pending",
                  where.text, text_of(SHEET_TIME, demand_wait(demand, view)).text, cause.text,
                  view->has_ended ? ", when the program ended" : "");
    else if (account->standing == DEMAND_FALLBACK)
        sheet_say(account->sheet, "A fallback was presented in its place%s.", cause.text);
    else if (account->standing == DEMAND_UNASKED)
        sheet_say(account->sheet, "It has reached %s, and no demand for it is known.", where.text);
    else if (demand->state == LLM_ASSET_CANCELLED)
        sheet_say(account->sheet, "%s after %s.", where.text, life.text);
    else if (demand->state == LLM_ASSET_FIRST_PRESENTED)
        sheet_say(account->sheet, "It reached the screen after %s.", life.text);
    else
        sheet_say(account->sheet, "It was logically ready after %s, which is where a dedicated server ends.",
                  life.text);
}

static void say_diagnosis(const struct account *account)
{
    const struct demand *demand = &account->demand;
    if (*demand->held_for && !demand_is_finished(demand))
        sheet_say(account->sheet, "Held for: %s", demand->held_for);
    if (demand->built_target)
        sheet_say(account->sheet, "Near miss: it was built as %s, but this demand wants %s.",
                  artifact_phrase(demand->built_revision, demand->built_target).text,
                  artifact_phrase(demand->revision, demand->target).text);
    sheet_say(account->sheet, "Last good state: %s", asset_state_name(demand->last_good));
    const char *check =
        demand->built_target && demand->last_good == LLM_ASSET_NONE ? CHECK_BUILD : checks[demand->last_good];
    if (check)
        sheet_say(account->sheet, "Check: %s", check);
}

const struct demand *account_successor(const struct roster *roster, const struct demand *demand)
{
    for (const struct roster_entry *entry = roster->entries; entry < roster->entries + roster->count; entry++)
        if (entry->standing == DEMAND_FINISHED && entry->demand->began > demand->began &&
            entry->demand->state != LLM_ASSET_CANCELLED && strcmp(entry->demand->world, demand->world) == 0)
            return entry->demand;
    return NULL;
}

static void say_oddities(const struct account *account)
{
    const struct demand *demand = &account->demand, *successor = account_successor(account->roster, demand);
    if (successor && account->standing != DEMAND_FINISHED)
        sheet_say(account->sheet, "Since then, %s has reached %s.", demand_phrase(successor).text,
                  asset_state_name(successor->state));
    struct phrase faults = {0};
    uint32_t listed = 0;
    for (const struct demand_event *event = demand->events; event < demand->events + demand->event_count; event++)
        if (event->is_fault && ++listed <= WIRE_DEMAND_FAULTS)
            phrase_add(&faults, ", ", "%s to %s", asset_state_name(event->from), asset_state_name(event->to));
    if (demand->faults > 0)
        sheet_say(account->sheet, "Faults: %" PRIu32 " illegal transition%s, which changed nothing: %s%s",
                  demand->faults, plural(demand->faults), faults.text,
                  demand->faults > listed || listed > WIRE_DEMAND_FAULTS ? ", ..." : "");
    if (demand->flags & DEMAND_WAS_DROPPED)
        sheet_say(account->sheet, "Its earlier events were dropped for lack of room.");
}

/* The roster has the latest of those that finished first. */
static void say_fallbacks(const struct account *account)
{
    const struct roster *roster = account->roster;
    struct phrase told = {0};
    size_t count = 0;
    for (const struct roster_entry *entry = roster->entries; entry < roster->entries + roster->count; entry++) {
        const struct demand other = demand_seen(entry->demand, &account->evidence->demands);
        const struct demand_event *fallback = demand_event_to(&other, LLM_ASSET_FALLBACK);
        if (!fallback || other.key == account->demand.key || other.began > account->demand.began ||
            ++count > TOLD_FALLBACKS)
            continue;
        const struct demand_event *setback = demand_setback(&other);
        phrase_add(&told, "; ", "%s at %s, after %s", demand_phrase(&other).text,
                   text_of(SHEET_MOMENT, fallback->end).text,
                   setback ? arrival_phrase(setback).text : asset_state_name(fallback->from));
    }
    if (count > TOLD_FALLBACKS)
        phrase_add(&told, "; ", "and %zu more", count - TOLD_FALLBACKS);
    sheet_say(account->sheet, "Earlier fallbacks: %s", count > 0 ? told.text : "none");
}

/* Over the events that give that cost; UNAVAILABLE if none does. */
static int64_t sum_of(const struct demand *demand, size_t cost)
{
    int64_t sum = UNAVAILABLE;
    for (const struct demand_event *event = demand->events; event < demand->events + demand->event_count; event++) {
        const int64_t term = *(const int64_t *)((const char *)event + cost);
        if (!event->is_fault && term != UNAVAILABLE)
            sum = sum == UNAVAILABLE ? term : sum + term;
    }
    return sum;
}

static void say_memory(const struct account *account)
{
    const struct snapshot *moment = account->evidence->moment;
    const struct row *row = snapshot_find(moment, GROUP_ASSETS, account->demand.asset);
    const int64_t resident = sum_of(&account->demand, offsetof(struct demand_event, resident_bytes));
    struct phrase memory = {0};
    if (row && row->bytes != UNAVAILABLE && (row->bytes != 0 || row->peak > 0))
        phrase_add(&memory, "", "%s of heap in the tag set Assets%s%s", text_of(SHEET_BYTES, row->bytes).text,
                   row->peak > row->bytes ? ", peak " : "",
                   row->peak > row->bytes ? text_of(SHEET_BYTES, row->peak).text : "");
    if (resident != UNAVAILABLE)
        phrase_add(&memory, "; ", "%s resident, as its events say", text_of(SHEET_BYTES, resident).text);
    if (*memory.text)
        sheet_say(account->sheet, "Memory: %s", memory.text);
    else if (moment->groups[GROUP_ASSETS].on)
        sheet_say(account->sheet, "Memory: none in the tag set Assets, which counts inside LLM_SCOPE_DEMAND");
    else if (!snapshot_is_tracked(moment))
        sheet_say(account->sheet, "Memory: n/a; give resident_bytes in its events");
    else
        sheet_say(account->sheet, "Memory: n/a; use %s, or give resident_bytes in its events",
                  moment->state == PROCESS_LIVE ? "'tagset Assets on'" : "--tagsets Assets");
}

enum { FROM, END, TIME, REASON, FIRST_COST };

static const struct cost {
    struct sheet_column column;
    size_t field;
} costs[] = {
    {{"queue", "QUEUE", SHEET_TIME, .importance = 5}, offsetof(struct demand_event, queue_time)},
    {{"game", "GAME", SHEET_TIME, .importance = 4}, offsetof(struct demand_event, game_time)},
    {{"render", "RENDER", SHEET_TIME, .importance = 4}, offsetof(struct demand_event, render_time)},
    {{"bytes", "BYTES", SHEET_BYTES, .importance = 3}, offsetof(struct demand_event, bytes)},
    {{"resident", "RESIDENT", SHEET_BYTES, .importance = 3}, offsetof(struct demand_event, resident_bytes)},
};

/* A cost that no event gives has no column. */
struct timeline {
    struct sheet_column columns[FIRST_COST + COUNT_OF(costs)];
    size_t fields[FIRST_COST + COUNT_OF(costs)];
    size_t count;
};

static struct timeline plan_timeline(const struct demand *demand)
{
    struct timeline timeline = {.columns = {[FROM] = {"from", "FROM", SHEET_TEXT, .importance = 1},
                                            [END] = {"end", "AT", SHEET_MOMENT, .importance = 6},
                                            [TIME] = {"time", "TOOK", SHEET_TIME, .importance = 8},
                                            [REASON] = {"reason", "REASON", SHEET_TEXT, .importance = 7}},
                                .count = FIRST_COST};
    for (size_t i = 0; i < COUNT_OF(costs); i++) {
        if (sum_of(demand, costs[i].field) != UNAVAILABLE) {
            timeline.columns[timeline.count] = costs[i].column;
            timeline.fields[timeline.count++] = costs[i].field;
        }
    }
    return timeline;
}

static void add_stage(struct sheet *sheet, const struct timeline *timeline, const struct demand_event *event)
{
    const char *to = asset_state_name(event->to), *label = to;
    if (event->is_fault)
        label = sheet_format(sheet, "%s (fault)", to);
    else if (event->outcome != wire_outcome_of(event->to))
        label = sheet_format(sheet, "%s (%s)", to, asset_outcome_name(event->outcome));
    const enum sheet_tone tone = event->is_fault || event->outcome == LLM_OUTCOME_FALLBACK ? SHEET_WARNING
                                 : event->outcome == LLM_OUTCOME_SUCCESS                   ? SHEET_PLAIN
                                                                                           : SHEET_BAD;
    struct sheet_row *row = SHEET_ADD_ROW(sheet, .name = to, .label = label, .tone = tone);
    sheet_set_text(row, FROM, asset_state_name(event->from));
    sheet_set_int(row, END, event->end);
    sheet_set_int(row, TIME, event->end - event->begin);
    if (*event->reason)
        sheet_set_text(row, REASON, event->reason);
    for (size_t i = FIRST_COST; i < timeline->count; i++)
        sheet_set_int(row, i, *(const int64_t *)((const char *)event + timeline->fields[i]));
}

static struct phrase stages_during(const struct demand *demand, const struct timed_frame *frame)
{
    struct phrase stages = {0};
    for (const struct demand_event *event = demand->events; event < demand->events + demand->event_count; event++)
        if (!event->is_fault && event->begin < frame->end && event->end > frame_begin(frame))
            phrase_add(&stages, ", ", "%s", asset_state_name(event->to));
    return stages;
}

static void add_hitches(const struct account *account, struct sheets *sheets)
{
    static const struct sheet_column columns[] = {{"end", "AT", SHEET_MOMENT, .importance = 1},
                                                  {"time", "TOOK", SHEET_TIME, .importance = 3},
                                                  {"stages", "DURING", SHEET_TEXT, .importance = 2}};
    const struct timing *timing = account->evidence->timing;
    if (timing->recent.count + timing->kept.count == 0) {
        sheet_say(account->sheet, "Hitches: n/a; they need a program that calls llm_frame");
        return;
    }
    struct sheet *sheet = NULL;
    int64_t overlapping = 0, kept = 0;
    for (size_t i = 0; i < timing->kept.count; i++) {
        const struct timed_frame *frame = timing->kept.items[i];
        kept += frame->hitch;
        const struct phrase stages = stages_during(&account->demand, frame);
        if (!frame->hitch || !*stages.text)
            continue;
        if (overlapping++ == 0)
            sheet = SHEET_ADD(sheets, .name = "why_hitches", .subject = account->sheet->subject,
                              .title = "Hitches during its stages", .row_title = "FRAME", SHEET_COLUMNS(columns));
        struct sheet_row *row = SHEET_ADD_ROW(sheet, .name = sheet_format(sheet, "%" PRId64, frame->number));
        sheet_set_int(row, 0, frame->end);
        sheet_set_int(row, 1, frame->length);
        sheet_set_text(row, 2, stages.text);
    }
    struct phrase count = {0};
    phrase_add(&count, "", "%" PRId64, overlapping);
    sheet_say(account->sheet, "Hitches: %s overlapped its stages%s", overlapping > 0 ? count.text : "none",
              kept < timing->hitch_count ? ", of those that are still kept" : "");
}

static struct phrase context_phrase(const struct demand *demand)
{
    struct phrase context = demand_phrase(demand);
    if (demand->flags & DEMAND_HAS_GENERATION)
        phrase_add(&context, ", ", "generation %" PRIu64, demand->generation);
    if (*demand->entity)
        phrase_add(&context, ", ", "entity %s", demand->entity);
    if (*demand->revision || *demand->target)
        phrase_add(&context, ", ", "%s", artifact_phrase(demand->revision, demand->target).text);
    return context;
}

void account_add(struct sheets *sheets, const struct evidence *evidence, const struct roster *roster,
                 const struct roster_entry *entry, size_t number, size_t count)
{
    struct account account = {.evidence = evidence,
                              .roster = roster,
                              .demand = demand_seen(entry->demand, &evidence->demands),
                              .standing = entry->standing};
    const struct demand *demand = &account.demand;
    const struct timeline timeline = plan_timeline(demand);
    struct phrase title = {0};
    char subject[24];
    snprintf(subject, sizeof subject, "%" PRIx64, demand->key);
    phrase_add(&title, " ", "%s", demand->asset);
    if (count > 1)
        phrase_add(&title, " ", "(%zu of %zu)", number, count);
    account.sheet = SHEET_ADD(sheets, .name = "why", .subject = subject, .title = title.text, .row_title = "STAGE",
                              .columns = timeline.columns, .column_count = timeline.count, .order = SHEET_FIXED);
    if (!account.sheet)
        return;

    sheet_say(account.sheet, "For %s:", context_phrase(demand).text);
    say_standing(&account);
    say_diagnosis(&account);
    say_oddities(&account);
    say_fallbacks(&account);
    say_memory(&account);
    if (demand->flags & DEMAND_ON_SERVER)
        sheet_say(account.sheet, "Render figures: n/a on a dedicated server");
    add_hitches(&account, sheets);
    for (size_t i = 0; i < demand->event_count; i++)
        add_stage(account.sheet, &timeline, &demand->events[i]);
}
