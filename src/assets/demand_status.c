#include "assets/demand_status.h"

#include "assets/asset_names.h"
#include "base/bounds.h"
#include "base/hash.h"
#include "base/order.h"
#include "base/percentile.h"
#include "base/xalloc.h"

#include <stdlib.h>
#include <string.h>

enum demand_status demand_status(const struct demand *demand, const struct demand_view *view)
{
    if (demand_is_finished(demand))
        return demand_event_to(demand, LLM_ASSET_FALLBACK) ? DEMAND_FALLBACK : DEMAND_FINISHED;
    if (demand_is_idle_artifact(demand))
        return DEMAND_UNASKED;
    /* In either direction, or a log from a clock that runs ahead would never look stuck. */
    const bool is_silent = llabs(larger(view->now, 0) - demand->changed) >= DEMAND_STUCK_AFTER;
    const bool is_set_back = demand->state == LLM_ASSET_FAILED || demand->state == LLM_ASSET_STALE;
    return is_silent || is_set_back || view->has_ended ? DEMAND_STUCK : DEMAND_PENDING;
}

const char *demand_status_name(enum demand_status status)
{
    static const char *const names[] = {[DEMAND_STUCK] = "stuck",
                                        [DEMAND_PENDING] = "pending",
                                        [DEMAND_FALLBACK] = "fallback",
                                        [DEMAND_FINISHED] = "finished",
                                        [DEMAND_UNASKED] = "unasked"};
    return names[status];
}

struct demand_counts demand_status_count(const struct demand_view *view)
{
    struct demand_counts counts = {0};
    for (size_t i = 0; i < view->list->count; i++) {
        if (demand_is_seen(view->list->items[i], view)) {
            const struct demand demand = demand_seen(view->list->items[i], view);
            counts.by_status[demand_status(&demand, view)]++;
            counts.faults += demand.faults;
            counts.all++;
        }
    }
    return counts;
}

void demand_status_add_counts(struct tables *tables, const struct demand_view *view)
{
    static const struct table_column columns[] = {{"count", "COUNT", TABLE_COUNT, .importance = 1}};
    const struct demand_counts counts = demand_status_count(view);
    struct table *table = TABLE_ADD(tables, .name = ASSET_COUNTS_TABLE, .title = "Demands", .row_title = "DEMANDS",
                                    .description = "Demands for assets, by how they stand", TABLE_COLUMNS(columns),
                                    .order = TABLE_FIXED, .window.scope = "process");
    for (enum demand_status status = 0; status < DEMAND_STATUS_COUNT; status++)
        table_set_int(TABLE_ADD_ROW(table, .name = demand_status_name(status)), 0, counts.by_status[status]);
    table_set_int(TABLE_ADD_ROW(table, .name = "faults"), 0, counts.faults);
    table_set_int(TABLE_ADD_ROW(table, .name = "dropped_finished"), 0, view->list->dropped_finished);
    table_set_int(TABLE_ADD_ROW(table, .name = "dropped_unfinished"), 0, view->list->dropped_unfinished);
}

struct stage_run {
    int64_t length;
    uint64_t identity; /* of a shared event; 0 for a demand's own */
};

struct stage {
    struct stage_run *runs;
    size_t count, capacity;
};

struct stages {
    struct stage by_state[WIRE_STATE_COUNT];
    int64_t first, last;
};

static uint64_t identity_of(const struct demand *demand, const struct demand_event *event)
{
    const char *const parts[] = {demand->asset, demand->revision, demand->target};
    uint64_t identity = (uint64_t)event->end;
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        identity = identity * UINT64_C(0x100000001b3) + hash_bytes(parts[i], strlen(parts[i]));
    return identity << 1 | 1;
}

/* A demand that begins with an artifact that is already there has not built, fetched or installed it. */
static bool is_a_run(const struct demand_event *event)
{
    return !event->is_fault && (event->is_shared || event->from != LLM_ASSET_NONE ||
                                event->to == LLM_ASSET_SOURCE_VALIDATED || event->to == LLM_ASSET_RESIDENT);
}

static void gather(struct stages *stages, const struct demand *demand)
{
    for (const struct demand_event *event = demand->events; event < demand->events + demand->event_count; event++) {
        struct stage *stage = &stages->by_state[event->to];
        if (!is_a_run(event))
            continue;
        XRESERVE(stage->runs, stage->capacity, stage->count + 1);
        stage->runs[stage->count++] =
            (struct stage_run){event->end - event->begin, event->is_shared ? identity_of(demand, event) : 0};
        stages->first = smaller(stages->first, event->begin);
        stages->last = larger(stages->last, event->end);
    }
}

static int compare_runs(const void *left, const void *right)
{
    const struct stage_run *a = left, *b = right;
    return a->length != b->length ? COMPARE(a->length, b->length) : COMPARE(a->identity, b->identity);
}

static void sort_once_each(struct stage *stage)
{
    qsort(stage->runs, stage->count, sizeof *stage->runs, compare_runs);
    size_t kept = 1;
    for (size_t i = 1; i < stage->count; i++)
        if (stage->runs[i].identity == 0 || compare_runs(&stage->runs[i], &stage->runs[kept - 1]) != 0)
            stage->runs[kept++] = stage->runs[i];
    stage->count = kept;
}

static const struct table_column stage_columns[] = {
    {"count", "COUNT", TABLE_COUNT, .importance = 3}, {"p50", "P50", TABLE_TIME, .importance = 4},
    {"p95", "P95", TABLE_TIME, .importance = 5},      {"p99", "P99", TABLE_TIME, .importance = 1},
    {"max", "MAX", TABLE_TIME, .importance = 2},
};

static void add_stage(struct table *table, uint32_t state, struct stage *stage)
{
    static const size_t percents[] = {50, 95, 99, 100};
    static_assert(COUNT_OF(percents) + 1 == COUNT_OF(stage_columns), "a column for each");
    sort_once_each(stage);
    struct table_row *row = TABLE_ADD_ROW(table, .name = asset_state_name(state));
    table_set(row, 0, (double)stage->count);
    for (size_t i = 0; i < COUNT_OF(percents); i++)
        table_set_int(row, i + 1, stage->runs[percentile_index(stage->count, percents[i])].length);
}

void demand_status_add_stages(struct tables *tables, const struct demand_view *view)
{
    struct stages stages = {.first = INT64_MAX};
    for (size_t i = 0; i < view->list->count; i++) {
        const struct demand demand = demand_seen(view->list->items[i], view);
        gather(&stages, &demand);
    }

    struct table *table = TABLE_ADD(tables, .name = ASSET_STAGES_TABLE, .title = "Stages", .row_title = "STAGE",
                                    .description = "How long each stage took, over the demands that are kept",
                                    TABLE_COLUMNS(stage_columns), .order = TABLE_FIXED,
                                    .window = {.length = larger(stages.last - stages.first, 0), .scope = "process"});
    for (uint32_t state = 0; state < WIRE_STATE_COUNT; state++) {
        if (stages.by_state[state].count > 0)
            add_stage(table, state, &stages.by_state[state]);
        free(stages.by_state[state].runs);
    }
}
