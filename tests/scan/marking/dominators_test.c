#include "scan/graph/dominators.h"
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
    tcase_add_test(tests, a_deep_graph_needs_no_recursion);
    tcase_add_test(tests, a_cancelled_search_stops);
    suite_add_tcase(suite, tests);
    return suite;
}
