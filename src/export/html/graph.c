#include "export/html/graph.h"

#include <math.h>

static struct graph_point higher(struct graph_point a, struct graph_point b)
{
    return isnan(a.value) || b.value > a.value ? b : a;
}

static void extend(struct graph *graph, size_t count)
{
    while (graph->count < count)
        graph->points[graph->count++] = (struct graph_point){.value = NAN};
}

static void halve(struct graph *graph)
{
    extend(graph, graph->count + graph->count % 2);
    graph->count /= 2;
    graph->halvings++;
    for (size_t i = 0; i < graph->count; i++)
        graph->points[i] = higher(graph->points[2 * i], graph->points[2 * i + 1]);
}

void graph_add_series(struct graph *graph, const struct table_series *series)
{
    for (size_t i = 0; i < series->count; i++) {
        const struct graph_point point = {series->values[i], series->first + i};
        if (!isfinite(point.value) || point.number < graph->first)
            continue;
        if (graph->count == 0)
            graph->first = point.number;
        graph->last = point.number > graph->last ? point.number : graph->last;
        while ((point.number - graph->first) >> graph->halvings >= GRAPH_POINTS)
            halve(graph);
        const size_t index = (size_t)((point.number - graph->first) >> graph->halvings);
        extend(graph, index + 1);
        graph->points[index] = higher(graph->points[index], point);
    }
}
