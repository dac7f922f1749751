/* Flame graphs: of the heap near its peak and at the end, and of the mappings at the end. */
#include "base/order.h"
#include "export/collapsed.h"
#include "export/html/section.h"
#include "profile/memory_profile.h"
#include "snapshot/row_values.h"

#include <stdlib.h>
#include <string.h>

/* A profile can be built only while its snapshot is at hand, and that is too slow for every new high of a heap that
 * keeps growing. It is built again when the heap has grown by 1/REBUILD_PART. */
enum { REBUILD_PART = 50 };

/* About the bytes that one graph may take in the page. The smallest stacks past that are summed. */
enum { GRAPH_ALLOWANCE = 200 << 10, FRAME_COST = 5, STACK_COST = 12 };

/* The heap near its peak. */
struct flame {
    struct profile profile;
    int64_t bytes, time;
    size_t snapshot_number;
};

struct name_list {
    json_t *names;
    struct name_map indexes;
    size_t cost; /* of the graph so far */
};

/* A snapshot without stacks leaves the profile empty. */
static void build_profile(struct profile *profile, const struct html_capture *capture, bool mappings)
{
    struct error ignored;
    memory_profile_request(profile, capture->source, &capture->snapshot, &(struct memory_request){.mappings = mappings},
                           &ignored);
}

static void see(void *state, const struct html_capture *capture)
{
    struct flame *flame = state;
    if (capture->snapshot.function_usage_count == 0)
        return;
    const int64_t bytes = snapshot_builtin_bytes(&capture->snapshot, GROUP_DEFAULT, BUILTIN_HEAP);
    if (bytes <= 0 || bytes - flame->bytes <= flame->bytes / REBUILD_PART)
        return;
    flame->bytes = bytes;
    flame->time = capture->snapshot.time;
    flame->snapshot_number = capture->summary.snapshot_count;
    build_profile(&flame->profile, capture, false);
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
    return json_pack("{ss so sb so so so}", "name", title, "time", time, "estimate", collapsed->sampled, "names",
                     list.names, "stacks", stacks, "rest", html_quantity(unit, rest));
}

static void add_graph(json_t *graphs, const struct html_capture *capture, const char *title, int64_t time,
                      const struct profile *profile)
{
    struct collapsed collapsed = collapsed_make(profile, MEMORY_BYTES);
    if (collapsed.count > 0)
        json_push(graphs, pack_graph(title, html_time(capture, time), &collapsed,
                                     profile_find_type(profile, MEMORY_BYTES)->unit));
    collapsed_free(&collapsed);
}

static json_t *describe(void *state, const struct html_capture *capture)
{
    const struct flame *flame = state;
    json_t *graphs = json_array();
    if (flame->snapshot_number < capture->summary.snapshot_count)
        add_graph(graphs, capture, "Heap near its peak", flame->time, &flame->profile);

    struct profile last = {0};
    build_profile(&last, capture, false);
    add_graph(graphs, capture, "Heap at the end", capture->snapshot.time, &last);
    build_profile(&last, capture, true);
    add_graph(graphs, capture, "Mappings", capture->snapshot.time, &last);
    profile_free(&last);
    return graphs;
}

static void release(void *state)
{
    profile_free(&((struct flame *)state)->profile);
}

const struct html_section html_flame = {
    .key = "flame", .state_size = sizeof(struct flame), .see = see, .describe = describe, .release = release};
