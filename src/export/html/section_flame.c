/* The stacks of the heap near its peak and at the end, and those of the mappings at the end. */
#include "base/mem.h"
#include "export/collapsed.h"
#include "export/html/section.h"
#include "snapshot/row_values.h"

#include <stdlib.h>
#include <string.h>

/* Stacks can be named only while their moment is at hand, and that is too slow for every new high of a heap that keeps
 * growing. They are taken again when it has grown by this part. */
enum { RETAKE_PART = 50 };

/* About the bytes that one graph may take in the page. The smallest stacks past that become one. */
enum { GRAPH_ALLOWANCE = 200 << 10, FRAME_COST = 5, STACK_COST = 12 };

struct graph {
    struct buffer lines; /* as in export/collapsed.h */
    bool sampled;
    int64_t time;
};

struct flame {
    struct graph highest;
    int64_t heap; /* at that moment */
    size_t moment;
};

struct stack {
    char *frames;
    int64_t bytes;
};

struct json_writer {
    json_t *names;
    struct name_map indexes;
    size_t cost;
};

/* A moment without stacks leaves the graph empty. */
static void take(struct graph *graph, const struct html_capture *capture, bool platform)
{
    struct error none;
    buffer_clear(&graph->lines);
    graph->time = capture->moment.time;
    collapsed_report(&graph->lines, capture->source, &capture->moment,
                     &(struct collapsed_options){.platform = platform}, &graph->sampled, &none);
}

static void see(void *state, const struct html_capture *capture)
{
    struct flame *flame = state;
    const int64_t heap = capture->moment.function_usage_count > 0
                             ? snapshot_builtin_bytes(&capture->moment, GROUP_DEFAULT, BUILTIN_HEAP)
                             : 0;
    if (heap <= 0 || heap - flame->heap <= flame->heap / RETAKE_PART)
        return;
    flame->heap = heap;
    flame->moment = capture->summary.moments;
    take(&flame->highest, capture, false);
}

static int largest_first(const void *a, const void *b)
{
    const struct stack *first = a, *second = b;
    return (first->bytes < second->bytes) - (first->bytes > second->bytes);
}

/* Cuts the lines apart in place. */
static struct stack *split_lines(struct buffer *lines, size_t *count)
{
    struct stack *stacks = NULL;
    size_t capacity = 0;
    for (char *line = lines->bytes, *end = line + lines->size; line < end;) {
        char *space = memrchr(line, ' ', (size_t)((char *)memchr(line, '\n', (size_t)(end - line)) - line));
        MEM_RESERVE(stacks, capacity, *count + 1);
        *space = '\0';
        stacks[*count].frames = line;
        stacks[(*count)++].bytes = strtoll(space + 1, &line, 10);
        line++;
    }
    return stacks;
}

/* Its bytes, then an index into the names for each frame. */
static json_t *pack_stack(struct json_writer *writer, struct stack stack)
{
    json_t *packed = json_pack("[I]", (json_int_t)stack.bytes);
    writer->cost += STACK_COST;
    for (const char *name; (name = strsep(&stack.frames, ";"));) {
        size_t index = writer->indexes.count;
        if (!name_map_get(&writer->indexes, name, &index)) {
            name_map_put(&writer->indexes, name, index);
            json_push(writer->names, json_text(name));
            writer->cost += strlen(name);
        }
        json_push(packed, json_integer((json_int_t)index));
        writer->cost += FRAME_COST;
    }
    return packed;
}

static void add_graph(json_t *graphs, const struct html_capture *capture, const char *title, struct graph *graph)
{
    if (graph->lines.size == 0)
        return;
    size_t count = 0;
    struct stack *stacks = split_lines(&graph->lines, &count);
    qsort(stacks, count, sizeof *stacks, largest_first);

    struct json_writer writer = {.names = json_array()};
    json_t *packed = json_array();
    int64_t rest = 0;
    for (size_t i = 0; i < count; i++) {
        if (writer.cost < GRAPH_ALLOWANCE)
            json_push(packed, pack_stack(&writer, stacks[i]));
        else
            rest = value_add(rest, stacks[i].bytes);
    }
    name_map_free(&writer.indexes);
    mem_free(stacks);
    json_push(graphs,
              json_pack("{ss so sb so so so}", "name", title, "time", html_time(capture, graph->time), "estimate",
                        graph->sampled, "names", writer.names, "stacks", packed, "rest", json_integer_or_null(rest)));
}

static json_t *describe(void *state, const struct html_capture *capture)
{
    struct flame *flame = state;
    json_t *graphs = json_array();
    if (flame->moment < capture->summary.moments)
        add_graph(graphs, capture, "Heap near its peak", &flame->highest);

    struct graph last = {0};
    for (int platform = 0; platform <= 1; platform++) {
        const char *title = platform ? "Mappings" : "Heap at the end";
        take(&last, capture, platform);
        add_graph(graphs, capture, title, &last);
    }
    buffer_free(&last.lines);
    return graphs;
}

static void release(void *state)
{
    buffer_free(&((struct flame *)state)->highest.lines);
}

const struct html_section html_flame = {
    .key = "flame", .state_size = sizeof(struct flame), .see = see, .describe = describe, .release = release};
