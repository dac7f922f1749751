#include "scan/graph/dominators.h"
#include "scan/marking/tangles.h"
#include "support/suite.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_NODES = 40, GRAPHS = 300 };

struct matrix {
    uint32_t count;
    bool edges[MOST_NODES][MOST_NODES];
};

static void reach_without(const struct matrix *matrix, uint32_t node, uint32_t removed, bool *reached)
{
    if (node == removed || reached[node])
        return;
    reached[node] = true;
    for (uint32_t next = 0; next < matrix->count; next++)
        if (matrix->edges[node][next])
            reach_without(matrix, next, removed, reached);
}

static void make_random(struct matrix *matrix, struct graph *graph, unsigned *seed)
{
    *matrix = (struct matrix){.count = 1 + (uint32_t)rand_r(seed) % MOST_NODES};
    const int most_edges = 2 + rand_r(seed) % 4;
    graph_init(graph);
    for (uint32_t node = 0; node < matrix->count; node++) {
        for (int i = rand_r(seed) % most_edges; i >= 0; i--) {
            const uint32_t target = (uint32_t)rand_r(seed) % matrix->count;
            matrix->edges[node][target] = true;
            graph_add(graph, node, (struct edge){target, i % 2});
        }
    }
}

static bool is_ancestor(const struct dominator_tree *tree, uint32_t node, uint32_t place)
{
    while (place != 0 && tree->nodes[place] != node)
        place = tree->parents[place];
    return tree->nodes[place] == node;
}

START_TEST(a_node_dominates_what_is_cut_off_without_it)
{
    unsigned seed = (unsigned)_i;
    for (int round = 0; round < GRAPHS; round++) {
        struct matrix matrix;
        struct graph graph;
        struct dominator_tree tree;
        make_random(&matrix, &graph, &seed);
        const uint32_t start = matrix.count - 1;
        ck_assert(dominators_find(&tree, &graph, start, (struct stage){0}));
        size_t wrong = 0;
        for (uint32_t removed = 0; removed < matrix.count; removed++) {
            bool reached[MOST_NODES] = {0};
            reach_without(&matrix, start, removed, reached);
            for (uint32_t place = 0; place < tree.count; place++)
                wrong += is_ancestor(&tree, removed, place) == reached[tree.nodes[place]];
        }
        bool reached[MOST_NODES] = {0};
        reach_without(&matrix, start, MOST_NODES, reached);
        for (uint32_t place = 0; place < tree.count; place++)
            reached[tree.nodes[place]] = false;
        ck_assert_msg(wrong == 0 && !memchr(reached, true, sizeof reached), "graph %d", round);
        dominators_free(&tree);
    }
}
END_TEST

/* Mostly a tree, with pointers back to parents, a few others, and some doubtful. The last nodes are roots. */
static void make_heap(struct marking *marking, struct matrix *firm, struct matrix *all, unsigned *seed)
{
    const uint32_t blocks = marking->block_count, count = blocks + (uint32_t)marking->root_count;
    *all = *firm = (struct matrix){.count = count};
    for (uint32_t block = 0; block < blocks; block++) {
        const uint32_t parent = block + 1 + (uint32_t)rand_r(seed) % (count - block - 1);
        all->edges[parent][block] = rand_r(seed) % 20 != 0;
        all->edges[block][parent] = parent < blocks && rand_r(seed) % 3 == 0;
    }
    for (int i = rand_r(seed) % 8; i > 0; i--)
        all->edges[(uint32_t)rand_r(seed) % count][(uint32_t)rand_r(seed) % blocks] = true;
    graph_init(&marking->graph);
    for (uint32_t node = 0; node < count; node++) {
        for (uint32_t target = 0; target < blocks; target++) {
            if (!all->edges[node][target])
                continue;
            firm->edges[node][target] = rand_r(seed) % 8 != 0;
            graph_add(&marking->graph, node, (struct edge){target, !firm->edges[node][target]});
            marking->states[node].has_doubts |= !firm->edges[node][target];
        }
    }
    graph_extend(&marking->graph, count);
}

static void reach_from_roots(const struct marking *marking, const struct matrix *matrix, uint32_t removed,
                             bool *reached)
{
    for (uint32_t root = marking->block_count; root < matrix->count; root++)
        reach_without(matrix, root, removed, reached);
}

static size_t count_wrong_holders(const struct marking *marking, const struct matrix *counted,
                                  const struct visits *visits)
{
    const struct dominator_tree tree = {visits->nodes, visits->parents, visits->count};
    size_t wrong = 0;
    for (uint32_t removed = 0; removed < counted->count; removed++) {
        bool reached[MOST_NODES] = {0};
        reach_from_roots(marking, counted, removed, reached);
        for (uint32_t place = 0; place < tree.count; place++) {
            const uint32_t node = tree.nodes[place];
            if (is_block(marking, node) && marking->states[node].mark < MARK_LOST_INDIRECTLY)
                wrong += is_ancestor(&tree, removed, place) == reached[node];
        }
    }
    return wrong;
}

START_TEST(a_heap_is_marked_and_held_as_by_the_definitions)
{
    unsigned seed = (unsigned)_i;
    for (int round = 0; round < GRAPHS; round++) {
        struct holder roots[3] = {{.kind = HOLDER_GLOBAL}, {.kind = HOLDER_TLS}, {.kind = HOLDER_MAPPING}};
        struct block_state states[MOST_NODES] = {0};
        struct marking marking = {.block_count = MOST_NODES - 3, .roots = roots, .root_count = 3, .states = states};
        struct matrix firm, all;
        struct visits visits;
        make_heap(&marking, &firm, &all, &seed);
        ck_assert(reach_mark(&marking, &visits, (struct stage){0}));
        tangles_keep(&marking, &visits);
        ck_assert(tangles_resolve(&marking, &visits, (struct stage){0}));

        bool held[MOST_NODES] = {0}, reached[MOST_NODES] = {0};
        reach_from_roots(&marking, &firm, MOST_NODES, held);
        reach_from_roots(&marking, &all, MOST_NODES, reached);
        size_t wrong = 0;
        for (uint32_t block = 0; block < marking.block_count; block++) {
            wrong += (states[block].mark == MARK_HELD) != held[block];
            wrong += (states[block].mark < MARK_LOST_INDIRECTLY) != reached[block];
            for (uint32_t source = 0; held[block] && source < all.count; source++)
                all.edges[source][block] = held[source] && firm.edges[source][block];
        }
        wrong += count_wrong_holders(&marking, &all, &visits);
        ck_assert_msg(wrong == 0 && visits.count == MOST_NODES + 2, "heap %d", round);
        visits_free(&visits);
    }
}
END_TEST

/* A list whose items are in a table too. Climbing the tree from each item would take a trillion steps. */
static void make_comb(struct graph *graph, uint32_t length)
{
    graph_init(graph);
    for (uint32_t link = 0; link < length; link++) {
        graph_add(graph, link, (struct edge){.target = length + link});
        graph_add(graph, link, (struct edge){.target = link + 1 < length ? link + 1 : link});
    }
    graph_add(graph, 2 * length, (struct edge){.target = 0});
    for (uint32_t item = length; item < 2 * length; item++)
        graph_add(graph, 2 * length, (struct edge){.target = item});
}

START_TEST(a_deep_graph_needs_no_recursion)
{
    enum { LENGTH = 1500000 };
    struct graph graph;
    struct dominator_tree tree;
    make_comb(&graph, LENGTH);
    ck_assert(dominators_find(&tree, &graph, 2 * LENGTH, (struct stage){0}));
    ck_assert_uint_eq(tree.count, 2 * LENGTH + 1);
    size_t wrong = 0;
    for (uint32_t place = 1; place < tree.count; place++) {
        const uint32_t node = tree.nodes[place];
        wrong += tree.nodes[tree.parents[place]] != (node > 0 && node < LENGTH ? node - 1 : 2 * LENGTH);
    }
    ck_assert_uint_eq(wrong, 0);
    dominators_free(&tree);
}
END_TEST

START_TEST(a_cancelled_search_stops)
{
    enum { LENGTH = 100000 };
    struct graph graph;
    struct dominator_tree tree;
    struct job job = {.cancelled = true};
    make_comb(&graph, LENGTH);
    ck_assert(!dominators_find(&tree, &graph, 2 * LENGTH, (struct stage){&job, 0, 100}));
    ck_assert_uint_lt(tree.count, LENGTH);
    dominators_free(&tree);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("dominators");
    TCase *tests = tcase_create("dominators");
    tcase_set_timeout(tests, 60);
    tcase_add_loop_test(tests, a_node_dominates_what_is_cut_off_without_it, 0, 10);
    tcase_add_loop_test(tests, a_heap_is_marked_and_held_as_by_the_definitions, 0, 10);
    tcase_add_test(tests, a_deep_graph_needs_no_recursion);
    tcase_add_test(tests, a_cancelled_search_stops);
    suite_add_tcase(suite, tests);
    return suite;
}
