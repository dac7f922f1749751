#include "scan/graph/graph.h"

#include "scan/graph/big_array.h"

enum { FIRST_CAPACITY = 1024 };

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

static void append(struct graph *graph, uint32_t source, struct edge edge)
{
    const int64_t code = 2 * ((int64_t)edge.target - source) + edge.is_doubtful;
    graph->size = (size_t)(varint_put(graph->bytes + graph->size, code) - graph->bytes);
}

void graph_add(struct graph *graph, uint32_t source, struct edge edge)
{
    graph_extend(graph, source + 1);
    graph->has_overflowed |= graph->size > UINT32_MAX - VARINT_MAX_SIZE;
    if (graph->has_overflowed)
        return;
    if (graph->size + VARINT_MAX_SIZE > graph->capacity) {
        graph->capacity *= 2;
        graph->bytes = big_array_resize(graph->bytes, graph->capacity);
    }
    append(graph, source, edge);
    graph->starts[source + 1] = (uint32_t)graph->size;
}

/* In place: the writing never overtakes the reading. */
void graph_keep(struct graph *graph, edge_filter *is_kept, const void *context)
{
    graph->size = 0;
    for (uint32_t node = 0; node < graph->node_count; node++) {
        struct edge_cursor edges = graph_edges(graph, node);
        graph->starts[node] = (uint32_t)graph->size;
        for (struct edge edge; graph_next(graph, &edges, &edge);)
            if (is_kept(node, edge, context))
                append(graph, node, edge);
    }
    graph->starts[graph->node_count] = (uint32_t)graph->size;
}
