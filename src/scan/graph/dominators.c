#include "scan/graph/dominators.h"

#include "scan/graph/big_array.h"

enum { AHEAD = 8 }; /* how early to fetch what will be needed */

/* A place is a node's number in depth-first order. Every array but `places` is indexed by place. Until a place is
 * linked, the tree has its parent in the search. */
struct search {
    struct dominator_tree *tree;
    uint32_t *places; /* of each node; 0 until it is reached */
    uint32_t *semis;  /* semidominators */

    /* The sources of the edges that lead to an earlier place, by target. The other edges go straight into `semis`. */
    uint32_t *sources, *source_starts;

    struct link *links;
};

/* Side by side, since they are read together and in no order. */
struct link {
    uint32_t ancestor; /* at first the parent in the search, and then an earlier one */
    uint32_t least;    /* the place with the least semidominator from here up to the ancestor, which is left out */
    uint32_t semi;     /* that place's */
};

static uint32_t *new_places(size_t count)
{
    return big_array_new(count, sizeof(uint32_t));
}

static void release(uint32_t **array)
{
    big_array_free(*array);
    *array = NULL;
}

static uint32_t add_place(struct search *search, uint32_t node, uint32_t parent)
{
    const uint32_t place = search->tree->count++;
    search->tree->nodes[place] = node;
    search->places[node] = place;
    search->tree->parents[place] = search->semis[place] = parent;
    return place;
}

static void note_edge(struct search *search, uint32_t source, uint32_t target)
{
    if (source > target)
        search->source_starts[target]++;
    else if (source < search->semis[target] && source != target)
        search->semis[target] = source;
}

/* A node whose last edge is being followed needs no return, so a plain list takes no room on the stack. */
static bool number_nodes(struct search *search, const struct graph *graph, uint32_t start, struct stage stage)
{
    struct frame {
        uint32_t place, at;
    } *stack = big_array_new(graph->node_count, sizeof *stack);
    size_t depth = 0;
    uint32_t place = add_place(search, start, 0);
    struct edge_cursor edges = graph_edges(graph, start);
    bool goes_on = true;
    while (goes_on) {
        struct edge edge;
        if (!graph_next(graph, &edges, &edge)) {
            if (depth == 0)
                break;
            place = stack[--depth].place;
            edges = graph_edges(graph, search->tree->nodes[place]);
            edges.at = stack[depth].at;
        } else if (search->places[edge.target] != 0) {
            note_edge(search, place, search->places[edge.target]);
        } else if (edge.target != start) {
            if (edges.at != edges.end)
                stack[depth++] = (struct frame){place, edges.at};
            place = add_place(search, edge.target, place);
            edges = graph_edges(graph, edge.target);
            graph_prefetch(graph, edge.target, search->places, sizeof *search->places);
            goes_on = stage_step(stage, place, graph->node_count);
        }
    }
    big_array_free(stack);
    return goes_on;
}

static bool list_sources(struct search *search, const struct graph *graph, struct stage stage)
{
    uint32_t total = 0;
    for (uint32_t place = 0; place <= search->tree->count; place++)
        search->source_starts[place] = total += search->source_starts[place];
    search->sources = new_places(total);
    for (uint32_t node = 0; total > 0 && node < graph->node_count; node++) {
        if (node + AHEAD < graph->node_count)
            graph_prefetch(graph, node + AHEAD, search->places, sizeof *search->places);
        struct edge_cursor edges = graph_edges(graph, node);
        for (struct edge edge; graph_next(graph, &edges, &edge);) {
            const uint32_t target = search->places[edge.target];
            if (target != 0 && search->places[node] > target)
                search->sources[--search->source_starts[target]] = search->places[node];
        }
        if (!stage_step(stage, node, graph->node_count))
            return false;
    }
    return true;
}

/* Shortens the way from a linked place to its first ancestor that is not linked yet, which is one up to `current`. The
 * way back is remembered by reversing its links. */
static const struct link *evaluate(struct link *links, uint32_t place, uint32_t current)
{
    uint32_t below = 0;
    while (links[place].ancestor > current) {
        const uint32_t above = links[place].ancestor;
        links[place].ancestor = below;
        below = place;
        place = above;
    }
    while (below != 0) {
        const struct link above = links[place];
        place = below;
        below = links[place].ancestor;
        if (above.semi < links[place].semi)
            links[place] = above;
        links[place].ancestor = above.ancestor;
    }
    return &links[place];
}

/* Until a place is linked, its `least` heads the list of the places that it semidominates, which goes on through the
 * tree's parents. Each of them now gets its dominator, or an earlier place with the same dominator. */
static void settle_waiting(const struct search *search, uint32_t current)
{
    uint32_t *dominators = search->tree->parents;
    for (uint32_t place = search->links[current].least, next; place != 0; place = next) {
        const struct link *link = evaluate(search->links, place, current);
        next = dominators[place];
        dominators[place] = link->semi < current ? link->least : current;
    }
}

static void link_place(const struct search *search, uint32_t current)
{
    struct link *links = search->links;
    const uint32_t parent = search->tree->parents[current];
    uint32_t semi = search->semis[current];
    for (uint32_t i = search->source_starts[current + 1]; semi > 0 && i-- > search->source_starts[current];) {
        if (i >= 4 * AHEAD) {
            __builtin_prefetch(&links[search->sources[i - 4 * AHEAD]]);
            __builtin_prefetch(&links[links[search->sources[i - 2 * AHEAD]].ancestor]);
            __builtin_prefetch(&links[links[links[search->sources[i - AHEAD]].ancestor].ancestor]);
        }
        const uint32_t other = evaluate(links, search->sources[i], current)->semi;
        semi = other < semi ? other : semi;
    }
    links[current] = (struct link){.ancestor = parent, .least = current, .semi = semi};
    search->semis[current] = search->tree->parents[current] = semi;
    if (semi != parent && semi != 0) {
        search->tree->parents[current] = links[semi].least;
        links[semi].least = current;
    }
}

static bool find_parents(struct search *search, struct stage stage)
{
    const uint32_t count = search->tree->count;
    uint32_t *parents = search->tree->parents;
    search->links = big_array_new(count, sizeof *search->links);
    for (uint32_t place = count - 1; place > 0; place--) {
        settle_waiting(search, place);
        link_place(search, place);
        if (!stage_step(stage, count - place, count))
            return false;
    }
    for (uint32_t place = 1; place < count; place++)
        if (parents[place] != search->semis[place])
            parents[place] = parents[parents[place]];
    return true;
}

bool dominators_find(struct dominator_tree *tree, struct graph *graph, uint32_t start, struct stage stage)
{
    const size_t count = graph->node_count;
    *tree = (struct dominator_tree){.nodes = new_places(count), .parents = new_places(count)};
    struct search search = {
        .tree = tree, .places = new_places(count), .semis = new_places(count), .source_starts = new_places(count + 1)};
    bool is_done = number_nodes(&search, graph, start, stage_part(stage, 0, 3)) &&
                   list_sources(&search, graph, stage_part(stage, 1, 3));
    graph_free(graph);
    release(&search.places);
    is_done = is_done && find_parents(&search, stage_part(stage, 2, 3));
    release(&search.semis);
    release(&search.sources);
    release(&search.source_starts);
    big_array_free(search.links);
    return is_done;
}

void dominators_free(struct dominator_tree *tree)
{
    release(&tree->nodes);
    release(&tree->parents);
}
