/* The piecing together of a table's series. */
#include "export/html/graph.h"
#include "support/snapshots.h"

#include <math.h>

static struct graph graph;

static void add(uint64_t first, const double *values, size_t count)
{
    graph_add_series(&graph, &(struct table_series){.values = values, .count = count, .first = first});
}

START_TEST(each_point_is_the_highest_of_its_interval)
{
    enum { COUNT = 5 * GRAPH_POINTS, FIRST = 7, STRIDE = 8, WINDOW = 240, STEP = 100 };
    static double values[COUNT];
    for (size_t i = 0; i < COUNT; i++)
        values[i] = (double)(i * 7919 % 10007);
    for (size_t i = 0; i + WINDOW <= COUNT; i += STEP)
        add(FIRST + i, values + i, WINDOW);

    ck_assert_uint_eq(graph.count, COUNT / STRIDE);
    ck_assert_uint_eq(graph.last, FIRST + COUNT - 1);
    for (size_t i = 0; i < COUNT; i++) {
        const struct graph_point point = graph.points[i / STRIDE];
        ck_assert(point.value >= values[i] && point.value == values[point.number - FIRST]);
        ck_assert_uint_eq((point.number - FIRST) / STRIDE, i / STRIDE);
    }
}
END_TEST

START_TEST(what_no_snapshot_had_is_a_gap)
{
    add(1, (const double[]){NAN, 5, NAN, 6}, 4);
    ck_assert(graph.first == 2 && graph.count == 3 && isnan(graph.points[1].value));
    add(UINT64_MAX, (const double[]){3, 9}, 2);
    ck_assert_uint_eq(graph.count, GRAPH_POINTS);
    ck_assert(graph.points[0].value == 6 && isnan(graph.points[1].value) && graph.points[GRAPH_POINTS - 1].value == 3);
}
END_TEST

Suite *test_suite(void)
{
    TCase *tests = tcase_create("graph");
    tcase_add_test(tests, each_point_is_the_highest_of_its_interval);
    tcase_add_test(tests, what_no_snapshot_had_is_a_gap);
    return suite_in_folders("graph", tests);
}
