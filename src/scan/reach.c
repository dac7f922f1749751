#include "scan/reach.h"

#include "scan/graph/big_array.h"

struct search {
    struct marking *marking;
    struct visits *visits;
    struct stage stage;
};

static bool is_stack(const struct marking *marking, uint32_t node)
{
    return node >= marking->block_count && marking->roots[node - marking->block_count].kind == HOLDER_STACK;
}

static void follow(const struct search *search, uint32_t visit, enum mark mark)
{
    struct marking *marking = search->marking;
    struct visits *visits = search->visits;
    struct edge_cursor edges = graph_edges(&marking->graph, visits->nodes[visit]);
    for (struct edge edge; graph_next(&marking->graph, &edges, &edge);) {
        if (marking->marks[edge.target] != MARK_NONE || !(mark == MARK_POSSIBLY_LOST || is_firm(marking, edge)))
            continue;
        marking->marks[edge.target] = (uint8_t)mark;
        visits->nodes[visits->count] = edge.target;
        visits->parents[visits->count++] = visit;
    }
}

static bool spread(const struct search *search, uint32_t first, enum mark mark)
{
    enum { AHEAD = 8 };
    const struct graph *graph = &search->marking->graph;
    const struct visits *visits = search->visits;
    for (uint32_t visit = first; visit < visits->count; visit++) {
        if (visit + 2 * AHEAD < visits->count) {
            __builtin_prefetch(&graph->starts[visits->nodes[visit + 2 * AHEAD]]);
            __builtin_prefetch(&graph->bytes[graph->starts[visits->nodes[visit + AHEAD]]]);
        }
        follow(search, visit, mark);
        if (!stage_step(search->stage, visit, graph->node_count))
            return false;
    }
    return true;
}

static bool spread_from_roots(const struct search *search, enum mark mark)
{
    const struct marking *marking = search->marking;
    const uint32_t first = search->visits->count;
    for (uint32_t node = marking->block_count; node < marking->graph.node_count; node++)
        if (is_stack(marking, node) == (mark == MARK_HELD_BY_STACK))
            search->visits->nodes[search->visits->count++] = node;
    return spread(search, first, mark);
}

static bool spread_doubts(const struct search *search)
{
    const struct marking *marking = search->marking;
    const uint32_t held = search->visits->count;
    for (uint32_t visit = 0; visit < held && held < marking->graph.node_count; visit++) {
        const uint32_t node = search->visits->nodes[visit];
        if (node >= marking->block_count || (marking->traits[node] & BLOCK_HAS_DOUBTS))
            follow(search, visit, MARK_POSSIBLY_LOST);
    }
    return spread(search, held, MARK_POSSIBLY_LOST);
}

/* As valgrind does it: what a lost block leads to is lost indirectly, even if it had been taken for lost by itself. Of
 * a cycle that nothing leads to, the block with the lowest address is lost directly. */
static void mark_lost_from(struct marking *marking, uint32_t leader, uint32_t *stack)
{
    size_t depth = 0;
    marking->marks[leader] = MARK_LOST;
    for (stack[depth++] = leader; depth > 0;) {
        struct edge_cursor edges = graph_edges(&marking->graph, stack[--depth]);
        for (struct edge edge; graph_next(&marking->graph, &edges, &edge);) {
            uint8_t *mark = &marking->marks[edge.target];
            if (*mark == MARK_NONE)
                stack[depth++] = edge.target;
            if (*mark == MARK_NONE || (*mark == MARK_LOST && edge.target != leader))
                *mark = MARK_LOST_INDIRECTLY;
        }
    }
}

static void mark_lost(struct marking *marking)
{
    uint32_t *stack = big_array_new(marking->block_count, sizeof *stack);
    for (uint32_t block = 0; block < marking->block_count; block++)
        if (marking->marks[block] == MARK_NONE)
            mark_lost_from(marking, block, stack);
    big_array_free(stack);
}

bool reach_mark(struct marking *marking, struct visits *visits, struct stage stage)
{
    *visits = (struct visits){.nodes = big_array_new(marking->graph.node_count, sizeof *visits->nodes),
                              .parents = big_array_new(marking->graph.node_count, sizeof *visits->parents)};
    const struct search search = {marking, visits, stage};
    marking->marks = big_array_new(marking->block_count, sizeof *marking->marks);
    if (!spread_from_roots(&search, MARK_HELD) || !spread_from_roots(&search, MARK_HELD_BY_STACK) ||
        !spread_doubts(&search))
        return false;
    mark_lost(marking);
    return true;
}

void visits_free(struct visits *visits)
{
    big_array_free(visits->nodes);
    big_array_free(visits->parents);
}

/* A weaker hold takes nothing from a firmer one. That goes for a stack's pointer too, which is often stale or just
 * passing through: it would make a global's whole list look shared. */
static bool has_a_say(uint32_t source, struct edge edge, const void *context)
{
    const struct marking *marking = context;
    const enum mark from = source < marking->block_count ? marking->marks[source] : MARK_HELD;
    const enum mark to = marking->marks[edge.target];
    if (to >= MARK_LOST_INDIRECTLY)
        return true;
    if (to == MARK_POSSIBLY_LOST)
        return from <= MARK_POSSIBLY_LOST;
    return from < MARK_POSSIBLY_LOST && is_firm(marking, edge) && !(to == MARK_HELD && is_stack(marking, source));
}

void reach_prune(struct marking *marking)
{
    struct graph *graph = &marking->graph;
    graph_keep(graph, has_a_say, marking);
    const uint32_t lost = graph->node_count, top = lost + 1;
    for (uint32_t block = 0; block < marking->block_count; block++)
        if (marking->marks[block] == MARK_LOST)
            graph_add(graph, lost, (struct edge){.target = block});
    for (uint32_t root = marking->block_count; root < top; root++)
        graph_add(graph, top, (struct edge){.target = root});
}
