#include "scan/marking/tangles.h"

#include "scan/graph/big_array.h"
#include "scan/graph/dominators.h"

static bool is_tangled(const struct marking *marking, uint32_t node)
{
    return !is_block(marking, node) || marking->states[node].is_tangled;
}

static bool keeps_source(uint32_t source, const void *context)
{
    return is_tangled(context, source);
}

static bool keeps_edge(uint32_t source, struct edge edge, const void *context)
{
    return is_tangled(context, edge.target) && reach_counts_edge(context, source, edge);
}

void tangles_keep(struct marking *marking, const struct visits *visits)
{
    for (uint32_t visit = visits->count - 1; visit > 0; visit--) {
        const uint32_t parent = visits->nodes[visits->parents[visit]];
        if (is_tangled(marking, visits->nodes[visit]) && is_block(marking, parent))
            marking->states[parent].is_tangled = true;
    }
    for (uint32_t block = 0; block < marking->block_count; block++)
        if (marking->states[block].mark >= MARK_LOST_INDIRECTLY)
            marking->states[block].is_tangled = true;

    struct graph *graph = &marking->graph;
    graph_keep(graph, &(struct edge_filter){keeps_source, keeps_edge, marking, marking->states});
    const uint32_t lost = graph->node_count, top = lost + 1;
    for (uint32_t block = 0; block < marking->block_count; block++)
        if (marking->states[block].mark == MARK_LOST)
            graph_add(graph, lost, (struct edge){.target = block});
    for (uint32_t root = marking->block_count; root < top; root++)
        graph_add(graph, top, (struct edge){.target = root});
}

/* A dominator lies on every way to a block, so it has been visited earlier. */
static void adopt_dominators(const struct marking *marking, struct visits *visits, const struct dominator_tree *tree)
{
    uint32_t *visit_of = big_array_new(visits->nodes[0] + 1, sizeof *visit_of);
    for (uint32_t visit = 1; visit < visits->count; visit++)
        if (is_tangled(marking, visits->nodes[visit]))
            visit_of[visits->nodes[visit]] = visit;
    for (uint32_t place = 1; place < tree->count; place++) {
        const uint32_t node = tree->nodes[place];
        if (visit_of[node] == 0) {
            visits->nodes[visits->count] = node;
            visit_of[node] = visits->count++;
        }
        visits->parents[visit_of[node]] = visit_of[tree->nodes[tree->parents[place]]];
    }
    big_array_free(visit_of);
}

bool tangles_resolve(struct marking *marking, struct visits *visits, struct stage stage)
{
    struct dominator_tree tree;
    const bool is_done = dominators_find(&tree, &marking->graph, visits->nodes[0], stage);
    if (is_done)
        adopt_dominators(marking, visits, &tree);
    dominators_free(&tree);
    return is_done;
}
