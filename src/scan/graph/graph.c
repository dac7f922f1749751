#include "scan/graph/graph.h"

#include "scan/graph/big_array.h"

enum { FIRST_CAPACITY = 1024, AHEAD = 8 };

void graph_init(struct graph *graph)
{
    *graph = (struct graph){.starts = big_array_new(FIRST_CAPACITY, sizeof *graph->starts),
                            .bytes = big_array_new(FIRST_CAPACITY, 1),
                            .capacity = FIRST_CAPACITY,
                            .node_capacity = FIRST_CAPACITY};
}

void graph_free(struct graph *graph)
{
    big_array_free(graph->starts);
    big_array_free(graph->bytes);
    *graph = (struct graph){0};
}

void graph_extend(struct graph *graph, uint32_t node_count)
{
    if (node_count >= graph->node_capacity) {
        graph->node_capacity = 2 * (size_t)node_count;
        graph->starts = big_array_resize(graph->starts, graph->node_capacity * sizeof *graph->starts);
    }
    while (graph->node_count < node_count)
        graph->starts[++graph->node_count] = (uint32_t)graph->size;
}

static uint64_t encode(uint32_t source, struct edge edge)
{
    const int64_t code = (2 * ((int64_t)edge.target - source) + edge.is_doubtful) * (1 << EDGE_SIZE_BITS);
    return (uint64_t)(code + (code != (int8_t)code) + (code != (int16_t)code) + (code != (int32_t)code));
}

void graph_add(struct graph *graph, uint32_t source, struct edge edge)
{
    graph_extend(graph, source + 1);
    graph->has_overflowed |= graph->size > UINT32_MAX - sizeof(uint64_t);
    if (graph->has_overflowed)
        return;
    if (graph->size + 2 * sizeof(uint64_t) > graph->capacity) {
        graph->capacity *= 2;
        graph->bytes = big_array_resize(graph->bytes, graph->capacity);
    }
    const uint64_t code = encode(source, edge), stored = htole64(code);
    memcpy(graph->bytes + graph->size, &stored, sizeof stored);
    graph->size += edge_size(code);
    graph->starts[source + 1] = (uint32_t)graph->size;
}

/* In place: the writing never overtakes the reading. */
static void keep_edges(struct graph *graph, struct edge_cursor edges, const struct edge_filter *filter)
{
    size_t size = graph->size;
    struct edge edge;
    for (uint32_t at = edges.at; graph_next(graph, &edges, &edge); at = edges.at)
        if (filter->keeps_edge(edges.source, edge, filter->context))
            while (at < edges.at)
                graph->bytes[size++] = graph->bytes[at++];
    graph->size = size;
}

void graph_keep(struct graph *graph, const struct edge_filter *filter)
{
    graph->size = 0;
    for (uint32_t node = 0; node < graph->node_count; node++) {
        const struct edge_cursor edges = graph_edges(graph, node);
        graph->starts[node] = (uint32_t)graph->size;
        if (!filter->keeps_source(node, filter->context))
            continue;
        if (node + AHEAD < graph->node_count)
            graph_prefetch(graph, node + AHEAD, filter->table, 1);
        keep_edges(graph, edges, filter);
    }
    graph->starts[graph->node_count] = (uint32_t)graph->size;
}
