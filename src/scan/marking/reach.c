#include "scan/marking/reach.h"

#include "scan/graph/big_array.h"

struct search {
    struct marking *marking;
    struct visits *visits;
    struct stage stage;
};

/* What the kernel keeps refers to a block, which as a rule something else owns. */
static bool is_weak_root(const struct marking *marking, uint32_t root)
{
    const enum holder_kind kind = marking->roots[root - marking->block_count].kind;
    return kind == HOLDER_STACK || kind == HOLDER_KERNEL;
}

/* The firmest mark that the edge can give. A stack's pointer is often stale or just passing through, and one such
 * pointer, like one stale pointer from the side, would make all the rest of a list look shared. */
static inline enum mark strength_of(const struct marking *marking, uint32_t source, struct edge edge)
{
    const struct block_state target = marking->states[edge.target];
    if (edge.is_doubtful && !target.has_bases)
        return MARK_POSSIBLY_LOST;
    if (!is_block(marking, source))
        return is_weak_root(marking, source) ? MARK_HELD_WEAKLY : MARK_HELD;
    const bool is_sideways = marking->states[source].has_doubts && target.is_in_list &&
                             !have_one_size(&marking->blocks, source, edge.target);
    return is_sideways ? MARK_HELD_SIDEWAYS : MARK_HELD;
}

/* A weaker hold takes nothing from a firmer one. */
bool reach_counts_edge(const struct marking *marking, uint32_t source, struct edge edge)
{
    const enum mark from = is_block(marking, source) ? marking->states[source].mark : MARK_HELD;
    const enum mark to = marking->states[edge.target].mark;
    return to >= MARK_LOST_INDIRECTLY ||
           (strength_of(marking, source, edge) <= to && (from < MARK_POSSIBLY_LOST || from == to));
}

static void add_visit(struct visits *visits, uint32_t node, uint32_t parent)
{
    visits->nodes[visits->count] = node;
    visits->parents[visits->count++] = parent;
}

static void follow_edge(const struct search *search, uint32_t visit, struct edge edge, enum mark mark)
{
    const struct marking *marking = search->marking;
    struct visits *visits = search->visits;
    const uint32_t source = visits->nodes[visit];
    if (marking->states[edge.target].mark == MARK_NONE) {
        set_mark(&marking->states[edge.target], mark);
        add_visit(visits, edge.target, visit);
    } else if (edge.target != visits->nodes[visits->parents[visit]] && reach_counts_edge(marking, source, edge)) {
        marking->states[edge.target].is_tangled = true;
        if (is_block(marking, source))
            marking->states[source].is_tangled = true;
    }
}

static bool spread(const struct search *search, uint32_t first, enum mark mark)
{
    enum { AHEAD = 8 };
    const struct graph *graph = &search->marking->graph;
    const struct visits *visits = search->visits;
    for (uint32_t visit = first; visit < visits->count; visit++) {
        if (visit + 3 * AHEAD < visits->count) {
            __builtin_prefetch(&graph->starts[visits->nodes[visit + 3 * AHEAD]]);
            __builtin_prefetch(&graph->bytes[graph->starts[visits->nodes[visit + 2 * AHEAD]]]);
            graph_prefetch(graph, visits->nodes[visit + AHEAD], search->marking->states, sizeof(struct block_state));
        }
        struct edge_cursor edges = graph_edges(graph, visits->nodes[visit]);
        for (struct edge edge; graph_next(graph, &edges, &edge);)
            if (strength_of(search->marking, edges.source, edge) <= mark)
                follow_edge(search, visit, edge, mark);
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
        if (is_weak_root(marking, node) == (mark == MARK_HELD_WEAKLY))
            add_visit(search->visits, node, 0);
    return spread(search, first, mark);
}

/* Goes back to the edges that were too weak before. */
static bool spread_from_doubts(const struct search *search, enum mark mark)
{
    const struct marking *marking = search->marking;
    const uint32_t held = search->visits->count;
    if (held > marking->graph.node_count && mark == MARK_POSSIBLY_LOST)
        return true;
    for (uint32_t visit = 1; visit < held; visit++) {
        const uint32_t node = search->visits->nodes[visit];
        if (is_block(marking, node) && !marking->states[node].has_doubts)
            continue;
        struct edge_cursor edges = graph_edges(&marking->graph, node);
        for (struct edge edge; graph_next(&marking->graph, &edges, &edge);)
            if (strength_of(marking, node, edge) == mark)
                follow_edge(search, visit, edge, mark);
    }
    return spread(search, held, mark);
}

/* As valgrind does it: what a lost block leads to is lost indirectly, even if it had been taken for lost by itself. Of
 * a cycle that nothing leads to, the block with the lowest address is lost directly. */
static void mark_lost_from(struct marking *marking, uint32_t leader, uint32_t *stack)
{
    size_t depth = 0;
    marking->states[leader].mark = MARK_LOST;
    for (stack[depth++] = leader; depth > 0;) {
        struct edge_cursor edges = graph_edges(&marking->graph, stack[--depth]);
        for (struct edge edge; graph_next(&marking->graph, &edges, &edge);) {
            struct block_state *state = &marking->states[edge.target];
            if (state->mark == MARK_NONE)
                stack[depth++] = edge.target;
            if (state->mark == MARK_NONE || (state->mark == MARK_LOST && edge.target != leader))
                state->mark = MARK_LOST_INDIRECTLY;
        }
    }
}

static void mark_lost(struct marking *marking)
{
    uint32_t *stack = big_array_new(marking->block_count, sizeof *stack);
    for (uint32_t block = 0; block < marking->block_count; block++)
        if (marking->states[block].mark == MARK_NONE)
            mark_lost_from(marking, block, stack);
    big_array_free(stack);
}

bool reach_mark(struct marking *marking, struct visits *visits, struct stage stage)
{
    const uint32_t top = marking->graph.node_count + 1;
    *visits = (struct visits){.nodes = big_array_new(top + 1, sizeof *visits->nodes),
                              .parents = big_array_new(top + 1, sizeof *visits->parents)};
    add_visit(visits, top, 0);
    const struct search search = {marking, visits, stage};
    if (!spread_from_roots(&search, MARK_HELD) || !spread_from_doubts(&search, MARK_HELD_SIDEWAYS) ||
        !spread_from_roots(&search, MARK_HELD_WEAKLY) || !spread_from_doubts(&search, MARK_POSSIBLY_LOST))
        return false;
    mark_lost(marking);
    return true;
}

void visits_free(struct visits *visits)
{
    big_array_free(visits->nodes);
    big_array_free(visits->parents);
}
