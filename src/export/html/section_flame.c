/* Flame graphs: of the heap at each of the page's moments, of the mappings at the last, and of sampled time. */
#include "base/mem.h"
#include "base/order.h"
#include "export/collapsed.h"
#include "export/html/section.h"
#include "profile/cpu_profile.h"
#include "profile/memory_profile.h"
#include "snapshot/row_values.h"

#include <stdlib.h>
#include <string.h>

/* About the bytes that one graph may take in the page. The smallest stacks past that are summed. */
enum { GRAPH_ALLOWANCE = 200 << 10, FRAME_COST = 5, STACK_COST = 12 };

struct name_list {
    json_t *names;
    struct name_map indexes;
    size_t cost; /* of the graph so far */
};

static void see(void *state, const struct html_capture *capture)
{
    if (capture->snapshot.function_usage_count > 0)
        highest_sample_see(state, &capture->snapshot, capture->summary.snapshot_count - 1);
}

static int largest_first(const void *a, const void *b)
{
    const struct collapsed_stack *first = a, *second = b;
    return COMPARE(second->value, first->value);
}

/* Its value, then an index into the names for each frame. It cuts the path apart. */
static json_t *pack_stack(struct name_list *list, struct collapsed_stack stack)
{
    json_t *packed = json_pack("[I]", (json_int_t)stack.value);
    list->cost += STACK_COST;
    for (const char *name; (name = strsep(&stack.path, ";"));) {
        size_t index;
        name_map_number(&list->indexes, name, &index);
        if (index == json_array_size(list->names)) {
            json_push(list->names, json_text(name));
            list->cost += strlen(name);
        }
        json_push(packed, json_integer((json_int_t)index));
        list->cost += FRAME_COST;
    }
    return packed;
}

static json_t *pack_graph(const char *title, json_t *time, struct collapsed *collapsed, enum quantity unit)
{
    qsort(collapsed->stacks, collapsed->count, sizeof *collapsed->stacks, largest_first);
    struct name_list list = {.names = json_array()};
    json_t *stacks = json_array();
    int64_t rest = 0;
    for (size_t i = 0; i < collapsed->count; i++) {
        if (list.cost < GRAPH_ALLOWANCE)
            json_push(stacks, pack_stack(&list, collapsed->stacks[i]));
        else
            rest = value_add(rest, collapsed->stacks[i].value);
    }
    name_map_free(&list.indexes);
    return json_pack("{so so sb sb so so so}", "name", json_text(title), "time", time, "isTime", unit == QUANTITY_TIME,
                     "estimate", collapsed->sampled || unit == QUANTITY_TIME, "names", list.names, "stacks", stacks,
                     "rest", json_integer_or_null(rest));
}

/* A snapshot without stacks adds none. */
static void add_graph(json_t *graphs, const struct html_capture *capture, const char *title,
                      const struct snapshot *snapshot, bool mappings)
{
    struct profile profile = {0};
    struct error ignored;
    memory_profile_request(&profile, capture->source, snapshot, &(struct memory_request){.mappings = mappings},
                           &ignored);
    struct collapsed collapsed = collapsed_make(&profile, MEMORY_BYTES);
    if (collapsed.count > 0)
        json_push(graphs, pack_graph(title, html_time(capture, snapshot->time), &collapsed,
                                     profile_find_type(&profile, MEMORY_BYTES)->unit));
    collapsed_free(&collapsed);
    profile_free(&profile);
}

static void add_time_graphs(json_t *graphs, const struct html_capture *capture)
{
    static const char *const kinds[][2] = {{CPU_TIME, "Time on a processor"}, {CPU_BLOCKED, "Time blocked"}};
    struct profile profile = {0};
    struct error ignored;
    cpu_profile_build(&profile, capture->source, &ignored);
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        struct collapsed collapsed = collapsed_make(&profile, kinds[i][0]);
        if (collapsed.count > 0)
            json_push(graphs, pack_graph(kinds[i][1], json_null(), &collapsed, QUANTITY_TIME));
        collapsed_free(&collapsed);
    }
    profile_free(&profile);
}

/* For a file whose highest sample has no stacks. */
static void add_graph_near_peak(json_t *graphs, const struct html_capture *capture,
                                const struct highest_sample *highest)
{
    struct snapshot sample = {0};
    struct error ignored;
    if (highest->found && highest->position + 1 < capture->summary.snapshot_count && source_can_seek(capture->source) &&
        highest_sample_read(highest, capture->source, &sample, &ignored) == READ_OK)
        add_graph(graphs, capture, "Heap near its peak", &sample, false);
    snapshot_free(&sample);
}

static json_t *describe(void *state, const struct html_capture *capture)
{
    const struct html_moments *moments = &capture->moments;
    json_t *graphs = json_array();
    for (const struct html_moment *moment = moments->items; moment < moments->items + moments->count; moment++) {
        if (moment->is_peak && moment->snapshot->function_usage_count == 0)
            add_graph_near_peak(graphs, capture, state);
        else
            add_graph(graphs, capture, text_format("Heap %s", moment->words.text).text, moment->snapshot, false);
    }
    add_graph(graphs, capture, "Mappings", &capture->snapshot, true);
    add_time_graphs(graphs, capture);
    return graphs;
}

const struct html_section html_flame = {
    .key = "flame", .state_size = sizeof(struct highest_sample), .see = see, .describe = describe};
