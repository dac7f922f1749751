/* The tables of the last snapshot, the hitches and the demands. A table may also have a `graph` over the whole capture,
 * and `details`: for some of its rows' links, the tables that the console would open. */
#include "assets/why.h"
#include "base/bounds.h"
#include "export/html/table_json.h"
#include "frames/tables/dumps.h"
#include "source/source_demands.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

/* The snapshot's tables share ALL_ROWS evenly, and none has more than MAX_ROWS. */
enum { MAX_TABLES = 400, ALL_ROWS = 10000, MAX_ROWS = 500, MAX_GRAPHS = 8 };
enum { MAX_HITCH_DETAILS = 10, MAX_DEMAND_DETAILS = 50, MAX_DETAIL_ROWS = 100 };

struct graphs {
    int64_t started;
    struct name_map index;
    struct graph items[MAX_GRAPHS];
};

/* NULL if there is no room for it. */
static struct graph *graph_of(struct graphs *graphs, const struct table *table)
{
    char key[512];
    snprintf(key, sizeof key, "%s/%s", table->name, table->subject);
    size_t at = graphs->index.count;
    if (name_map_get(&graphs->index, key, &at))
        return &graphs->items[at];
    if (at == MAX_GRAPHS)
        return NULL;
    name_map_put(&graphs->index, key, at);
    return memset(&graphs->items[at], 0, sizeof *graphs->items);
}

static void see(void *state, const struct html_capture *capture)
{
    struct graphs *graphs = state;
    const struct tables *tables = &capture->snapshot.tables;
    if (graphs->started != capture->snapshot.started) /* another program image counts from 1 again */
        name_map_free(&graphs->index);
    graphs->started = capture->snapshot.started;
    for (size_t i = 0; i < tables->count; i++) {
        struct graph *graph = tables->items[i]->series.count > 0 ? graph_of(graphs, tables->items[i]) : NULL;
        if (graph)
            graph_add_series(graph, &tables->items[i]->series);
    }
}

static void add_snapshot_tables(json_t *list, struct graphs *graphs, const struct html_capture *capture)
{
    const struct tables *tables = &capture->snapshot.tables;
    const size_t share = ALL_ROWS / (size_t)smaller((int64_t)tables->count + 1, MAX_TABLES);
    for (size_t i = 0; i < tables->count && i < MAX_TABLES; i++) {
        const struct table *table = tables->items[i];
        if (table_has_stem(table, ASSET_COUNTS_TABLE)) /* they come with the demands */
            continue;
        json_t *described = json_push(list, table_json(capture, table, share < MAX_ROWS ? share : MAX_ROWS));
        const struct graph *graph = table->series.count > 0 ? graph_of(graphs, table) : NULL;
        if (graph && graph->count > 0)
            json_put(described, "graph", table_json_graph(graph, &table->series));
    }
}

/* Empties `answer`. */
static void add_detail(json_t *details, const struct html_capture *capture, const char *link, struct tables *answer)
{
    json_t *list = json_array();
    for (size_t i = 0; i < answer->count; i++)
        json_push(list, table_json(capture, answer->items[i], MAX_DETAIL_ROWS));
    tables_free(answer);
    json_push(details, json_pack("{so so}", "link", json_text(link), "sheets", list));
}

/* Longest first. */
static json_t *describe_worst_hitches(const struct html_capture *capture, const struct timing *timing)
{
    struct {
        int64_t length, number;
    } worst[MAX_HITCH_DETAILS + 1];
    size_t count = 0;
    struct hitch hitch;
    for (size_t step = 0; dumps_next_hitch(timing, UP_TO_NOW, &step, &hitch);) {
        const struct frame_stats *frame = hitch.run.frames[hitch.run.at];
        size_t at = count;
        for (; at > 0 && worst[at - 1].length < frame->length; at--)
            worst[at] = worst[at - 1];
        worst[at].length = frame->length;
        worst[at].number = frame->number;
        count += count < MAX_HITCH_DETAILS;
    }
    json_t *details = json_array();
    for (size_t i = 0; i < count; i++) {
        char number[24];
        struct tables dump = {0};
        struct error ignored; /* the hitch is there */
        snprintf(number, sizeof number, "%" PRId64, worst[i].number);
        dumps_add_hitches(&dump, timing, UP_TO_NOW, number, &ignored);
        add_detail(details, capture, number, &dump);
    }
    return details;
}

static void add_hitches(json_t *list, const struct html_capture *capture)
{
    const struct timing *timing = source_timing(capture->source);
    struct tables tables = {0};
    dumps_add_hitch_report(&tables, timing);
    if (tables.count > 0) {
        json_t *described = json_push(list, table_json(capture, tables.items[0], SIZE_MAX));
        json_put(described, "details", describe_worst_hitches(capture, timing));
    }
    tables_free(&tables);
}

/* The most urgent come first in the ranking. */
static json_t *describe_answers(const struct html_capture *capture, const struct why_inputs *inputs,
                                const struct table *ranking)
{
    json_t *details = json_array();
    for (size_t i = 0; i < ranking->row_count && i < MAX_DEMAND_DETAILS; i++) {
        struct tables answer = {0};
        struct error error;
        if (!why_answer(&answer, inputs, ranking->rows[i]->link, &error))
            table_say(TABLE_ADD(&answer, .name = "why", .title = ranking->rows[i]->label), "%s", error.text);
        add_detail(details, capture, ranking->rows[i]->link, &answer);
    }
    return details;
}

static void add_demands(json_t *list, const struct html_capture *capture)
{
    const struct why_inputs inputs = {.demands = source_demand_view(capture->source, &capture->snapshot),
                                      .snapshot = &capture->snapshot,
                                      .timing = source_timing(capture->source)};
    if (inputs.demands.list->count == 0)
        return;
    struct tables tables = {0};
    struct error ignored;
    demand_ranking_make_view(&tables, &inputs.demands, &capture->snapshot, "", &ignored);
    for (size_t i = 0; i < tables.count; i++) {
        json_t *described = json_push(list, table_json(capture, tables.items[i], MAX_ROWS));
        if (i == 0)
            json_put(described, "details", describe_answers(capture, &inputs, tables.items[i]));
    }
    tables_free(&tables);
}

static json_t *describe(void *state, const struct html_capture *capture)
{
    const size_t count = capture->snapshot.tables.count;
    json_t *list = json_array();
    add_snapshot_tables(list, state, capture);
    add_hitches(list, capture);
    add_demands(list, capture);
    return json_pack("{so sI}", "sheets", list, "leftOut", (json_int_t)(count > MAX_TABLES ? count - MAX_TABLES : 0));
}

static void release(void *state)
{
    name_map_free(&((struct graphs *)state)->index);
}

const struct html_section html_tables = {
    .key = "sheets", .state_size = sizeof(struct graphs), .see = see, .describe = describe, .release = release};
