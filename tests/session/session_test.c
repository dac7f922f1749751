#include "base/clock.h"
#include "session/code_rows.h"
#include "session/rank.h"
#include "session/snapshot_history.h"
#include "session/tree/tree.h"
#include "snapshot/format.h"
#include "support/suite.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define NONE UNAVAILABLE

static struct trends *trends;
static struct snapshot snapshot;

static void begin(void)
{
    trends = trends_new();
    snapshot_reset(&snapshot);
}

static void end(void)
{
    trends_free(trends);
    snapshot_free(&snapshot);
}

static struct row *add_row(enum group_id group, const char *name, int64_t bytes)
{
    struct row *row = snapshot_add_row(&snapshot, group, snapshot_text(&snapshot, name, strlen(name)), ROW_TAG);
    row->bytes = bytes;
    return row;
}

static void add_snapshot(int64_t time, int64_t bytes)
{
    snapshot_reset(&snapshot);
    snapshot.time = time;
    add_row(GROUP_DEFAULT, "A", bytes);
    trends_add(trends, &snapshot);
}

static void expect_trend(enum trends_range range, const char *name, const int64_t expected[4])
{
    int64_t points[4];
    trends_read(trends, range, GROUP_DEFAULT, name, TRENDS_WHOLE, points, 4);
    for (size_t i = 0; i < 4; i++)
        ck_assert_msg(points[i] == expected[i], "point %zu is %lld", i, (long long)points[i]);
}

START_TEST(a_value_holds_until_the_next_snapshot)
{
    add_snapshot(0, 10);
    add_snapshot(60 * SECOND, 20);
    add_snapshot(100 * SECOND, 30);
    expect_trend(TRENDS_ALL, "A", (int64_t[]){10, 10, 20, 30});
    ck_assert_int_eq(trends_span(trends, TRENDS_ALL), 100 * SECOND);
}
END_TEST

START_TEST(a_spike_survives_a_week_of_thinning)
{
    const int64_t day = 86400 * SECOND;
    for (int64_t time = 0; time <= 7 * day; time += 30 * SECOND)
        add_snapshot(time, time == 3 * day ? 99 : 1);
    expect_trend(TRENDS_ALL, "A", (int64_t[]){1, 99, 1, 1});
    expect_trend(TRENDS_LAST_MINUTE, "A", (int64_t[]){1, 1, 1, 1});
}
END_TEST

START_TEST(the_last_minute_slides_on)
{
    for (int64_t second = 0; second < 1000; second++)
        add_snapshot(second * SECOND, second);
    expect_trend(TRENDS_LAST_MINUTE, "A", (int64_t[]){954, 969, 984, 999});
    ck_assert_int_eq(trends_span(trends, TRENDS_LAST_MINUTE), 60 * SECOND);
    add_snapshot(1000000 * SECOND, 5000);
    expect_trend(TRENDS_LAST_MINUTE, "A", (int64_t[]){999, 999, 999, 5000});
}
END_TEST

START_TEST(a_row_has_no_past_before_it_was_known)
{
    add_snapshot(0, NONE);
    add_snapshot(60 * SECOND, 7);
    add_snapshot(100 * SECOND, 7);
    expect_trend(TRENDS_ALL, "A", (int64_t[]){NONE, NONE, 7, 7});
    expect_trend(TRENDS_ALL, "B", (int64_t[]){NONE, NONE, NONE, NONE});
}
END_TEST

START_TEST(a_snapshot_out_of_order_is_left_out)
{
    add_snapshot(10 * SECOND, 1);
    add_snapshot(5 * SECOND, 99);
    expect_trend(TRENDS_ALL, "A", (int64_t[]){1, 1, 1, 1});
}
END_TEST

START_TEST(another_program_image_begins_anew)
{
    add_snapshot(0, 99);
    snapshot.started = snapshot.time = 50 * SECOND;
    snapshot.groups[GROUP_DEFAULT].rows[0].bytes = 1;
    trends_add(trends, &snapshot);
    expect_trend(TRENDS_ALL, "A", (int64_t[]){1, 1, 1, 1});
    ck_assert_int_eq(trends_span(trends, TRENDS_ALL), 0);
}
END_TEST

static bool has_trends(int asset)
{
    char name[16];
    int64_t point;
    snprintf(name, sizeof name, "%d", asset);
    trends_read(trends, TRENDS_ALL, GROUP_ASSETS, name, TRENDS_WHOLE, &point, 1);
    return point != NONE;
}

START_TEST(of_100000_changing_names_only_the_largest_are_kept)
{
    enum { NAMES = 100000, ROUNDS = 6, SHIFT = 10000 };
    for (int round = 0; round < ROUNDS; round++) {
        snapshot_reset(&snapshot);
        snapshot.time = round * SECOND;
        for (int i = 0; i < NAMES; i++) {
            char name[16];
            snprintf(name, sizeof name, "%d", i);
            add_row(GROUP_ASSETS, name, (i + round * SHIFT) % NAMES);
        }
        trends_add(trends, &snapshot);
    }
    int kept = 0;
    for (int i = 0; i < NAMES; i++) {
        kept += has_trends(i);
        if ((i + (ROUNDS - 1) * SHIFT) % NAMES >= NAMES - TRENDS_MAX_ROWS)
            ck_assert(has_trends(i));
    }
    ck_assert_int_le(kept, 2 * (intmax_t)TRENDS_MAX_ROWS);
}
END_TEST

/* Returns the heap. */
static int64_t add_random_tags(unsigned *seed, int count)
{
    int64_t heap = 0;
    snapshot_reset(&snapshot);
    for (int i = 0; i < count; i++) {
        const int choice = rand_r(seed) % (i + 4);
        const uint32_t parent = choice < i ? (uint32_t)choice : NO_PARENT;
        const int64_t own = rand_r(seed) % 3 ? rand_r(seed) % 1000 : 0;
        char name[512];
        snprintf(name, sizeof name, "%s/t%d", choice < i ? snapshot.groups[GROUP_DEFAULT].rows[parent].name : "", i);
        add_row(GROUP_DEFAULT, name, 0)->parent = parent;
        struct row *rows = snapshot.groups[GROUP_DEFAULT].rows;
        for (uint32_t at = (uint32_t)i; at != NO_PARENT; at = rows[at].parent)
            rows[at].bytes += own;
        heap += own;
        for (int64_t left = own, part; left > 0; left -= part) {
            static const char *const names[] = {"t1", "t2", "a/b", "f", "g", "h", "i"};
            part = 1 + rand_r(seed) % left;
            snapshot_add_function_usage(&snapshot, &(struct function_usage){.row = (uint32_t)i,
                                                                            .module = names[rand_r(seed) % 3],
                                                                            .function = names[rand_r(seed) % 7],
                                                                            .bytes = part});
        }
    }
    code_rows_add(&snapshot);
    return heap;
}

static int64_t sum_of_level(const struct tree *tree, size_t first, int depth)
{
    int64_t sum = 0;
    for (size_t i = first; i < tree->count && tree->lines[i].depth >= depth; i++)
        if (tree->lines[i].depth == depth)
            sum += tree->lines[i].values[VALUE_BYTES];
    return sum;
}

START_TEST(every_level_adds_up_whatever_is_hidden)
{
    unsigned seed = (unsigned)_i;
    const int64_t heap = add_random_tags(&seed, 200);
    struct folds folds = {0};
    for (int i = 0; i < 20; i++)
        folds_set(&folds, GROUP_DEFAULT, snapshot.groups[GROUP_DEFAULT].rows[rand_r(&seed) % 200].name, true);
    for (int i = 0; i < 200; i += 3) {
        const struct line line = {.kind = i % 2 ? LINE_SELF : LINE_ROW,
                                  .path = snapshot.groups[GROUP_DEFAULT].rows[i].name};
        folds_set_line(&folds, &line, false);
    }
    const struct tree_options options = {.auto_expand = 2,
                                         .sort = _i % 2 ? VALUE_BYTES : VALUE_NONE,
                                         .reverse = _i % 3 == 0,
                                         .max_per_level = (size_t)_i % 5,
                                         .filter = _i % 4 ? "" : "T1",
                                         .folds = &folds,
                                         .baseline = &(struct baseline){0}};
    struct tree tree = {0};
    tree_add_group(&tree, &snapshot, GROUP_DEFAULT, &options);
    ck_assert_int_eq(sum_of_level(&tree, 1, 0), heap);
    for (size_t i = 1; i < tree.count; i++)
        if (tree.lines[i].fold == FOLD_OPEN)
            ck_assert_int_eq(sum_of_level(&tree, i + 1, tree.lines[i].depth + 1), tree.lines[i].values[VALUE_BYTES]);
    tree_free(&tree);
    folds_set_all(&folds, false);
}
END_TEST

START_TEST(a_new_row_grew_from_nothing_unless_its_set_was_off)
{
    struct baseline baseline = {0};
    int64_t values[VALUE_COUNT];
    add_snapshot(0, 10);
    baseline_set(&baseline, &snapshot);
    baseline_compare(&baseline, GROUP_DEFAULT, &(struct row){.name = "A", .bytes = 4}, 0, values);
    ck_assert_int_eq(values[VALUE_BYTES_CHANGE], -6);
    baseline_compare(&baseline, GROUP_DEFAULT, &(struct row){.name = "B", .bytes = 4}, 0, values);
    ck_assert_int_eq(values[VALUE_BYTES_CHANGE], 4);
    baseline_compare(&baseline, GROUP_ASSETS, &(struct row){.name = "B", .bytes = 4}, 0, values);
    ck_assert_int_eq(values[VALUE_BYTES_CHANGE], NONE);
    baseline_clear(&baseline);
}
END_TEST

START_TEST(the_snapshot_history_of_a_week_is_bounded_and_keeps_both_ends)
{
    static struct snapshot_history past;
    const int64_t week = 7 * (86400 * SECOND), step = 60 * SECOND;
    for (int64_t time = 0; time <= week; time += step) {
        snapshot.time = time;
        snapshot_history_add(&past, &snapshot, SECOND);
    }
    ck_assert_uint_eq(past.count, SNAPSHOT_HISTORY_LENGTH);
    ck_assert_int_eq(past.snapshots[0].time, 0);
    ck_assert_int_eq(past.snapshots[SNAPSHOT_HISTORY_LENGTH - 1].time, week);
    ck_assert_int_ge(past.snapshots[SNAPSHOT_HISTORY_LENGTH - 2].time, week - 3 * step);
    for (size_t i = 1; i < past.count; i++)
        ck_assert_int_le(past.snapshots[i].time - past.snapshots[i - 1].time, week / 5);
    snapshot_history_clear(&past);
}
END_TEST

START_TEST(the_snapshot_history_keeps_fewer_of_large_snapshots)
{
    static struct snapshot_history past;
    for (int i = 0; i < 20000; i++)
        add_row(GROUP_ASSETS, "an asset", i);
    for (; snapshot.time < 20 * SECOND; snapshot.time += SECOND)
        snapshot_history_add(&past, &snapshot, 0);
    ck_assert_uint_le(past.count * 20000 * sizeof(struct row), SNAPSHOT_HISTORY_BYTES);
    snapshot_history_clear(&past);
}
END_TEST

static void expect_text(struct value_text text, const char *expected)
{
    ck_assert_str_eq(text.text, expected);
}

START_TEST(automatic_units_keep_three_digits)
{
    expect_text(format_size(999, UNIT_AUTO), "999B");
    expect_text(format_size(9600, UNIT_AUTO), "9.38K");
    expect_text(format_size_change(-(INT64_C(142) << 20), UNIT_AUTO), "-142M");
    expect_text(format_size(INT64_MAX, UNIT_AUTO), "8.00E");
}
END_TEST

START_TEST(one_second_is_singular)
{
    expect_text(format_duration_in_words(SECOND), "1 second");
    expect_text(format_duration_in_words(2 * SECOND), "2 seconds");
}
END_TEST

START_TEST(only_zero_prints_as_zero)
{
    for (int64_t bytes = -60000; bytes <= 60000; bytes++) {
        const enum unit unit = (enum unit)_i;
        ck_assert((strpbrk(format_size(bytes, unit).text, "123456789") != NULL) == (bytes != 0));
        ck_assert((strpbrk(format_size_brief(bytes, unit).text, "123456789") != NULL) == (bytes != 0));
    }
    expect_text(format_size_change(-1, UNIT_MIB), "-<0.01");
    expect_text(format_mib(NONE), "n/a");
    expect_text(format_count(-INT64_MAX), "-9,223,372,036,854,775,807");
}
END_TEST

static int largest_first(const void *a, const void *b)
{
    const int64_t left = *(const int64_t *)a, right = *(const int64_t *)b;
    return (left < right) - (left > right);
}

/* From all values alike to the whole range of an int64_t. */
START_TEST(a_rank_is_that_of_the_sorted_values)
{
    enum { COUNT = 300 };
    int64_t values[COUNT], sorted[COUNT], scratch[COUNT];
    unsigned short seed[3] = {(unsigned short)_i};
    for (size_t i = 0; i < COUNT; i++)
        values[i] = (int64_t)((uint64_t)jrand48(seed) << 32 ^ (uint32_t)jrand48(seed)) >> _i;
    values[0] = _i % 2 ? UNAVAILABLE : values[1];
    qsort(memcpy(sorted, values, sizeof values), COUNT, sizeof *sorted, largest_first);
    for (size_t rank = 0; rank < COUNT; rank++)
        ck_assert_int_eq(rank_from_top(memcpy(scratch, values, sizeof values), COUNT, rank), sorted[rank]);
}
END_TEST

START_TEST(the_rows_that_are_kept_are_the_largest_in_order)
{
    enum { COUNT = 101 };
    const int64_t limit = 1 + 10 * _i;
    for (int i = 0; i < COUNT; i++) {
        char name[16];
        snprintf(name, sizeof name, "row %d", i);
        add_row(GROUP_ASSETS, name, i * 37 % COUNT);
    }
    snapshot.groups[GROUP_ASSETS].on = true;
    struct tree tree = {0};
    tree_add_group(&tree, &snapshot, GROUP_ASSETS,
                   &(struct tree_options){.max_per_level = (size_t)limit,
                                          .filter = "",
                                          .folds = &(struct folds){0},
                                          .baseline = &(struct baseline){0}});
    for (int64_t i = 1; i <= limit; i++)
        ck_assert_int_eq(tree.lines[i].values[VALUE_BYTES], COUNT - i);
    const int64_t hidden = COUNT - limit;
    ck_assert_int_eq(tree.lines[limit + 1].kind, hidden > 0 ? LINE_MORE : LINE_TOTAL);
    if (hidden > 0)
        ck_assert_int_eq(tree.lines[limit + 1].values[VALUE_BYTES], hidden * (hidden - 1) / 2);
    tree_free(&tree);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("model");
    TCase *tests = tcase_create("model");
    tcase_add_checked_fixture(tests, begin, end);
    tcase_add_test(tests, a_value_holds_until_the_next_snapshot);
    tcase_add_test(tests, a_spike_survives_a_week_of_thinning);
    tcase_add_test(tests, the_last_minute_slides_on);
    tcase_add_test(tests, a_row_has_no_past_before_it_was_known);
    tcase_add_test(tests, a_snapshot_out_of_order_is_left_out);
    tcase_add_test(tests, another_program_image_begins_anew);
    tcase_add_test(tests, of_100000_changing_names_only_the_largest_are_kept);
    tcase_add_loop_test(tests, every_level_adds_up_whatever_is_hidden, 0, 60);
    tcase_add_loop_test(tests, a_rank_is_that_of_the_sorted_values, 0, 64);
    tcase_add_loop_test(tests, the_rows_that_are_kept_are_the_largest_in_order, 0, 11);
    tcase_add_test(tests, a_new_row_grew_from_nothing_unless_its_set_was_off);
    tcase_add_test(tests, one_second_is_singular);
    tcase_add_loop_test(tests, only_zero_prints_as_zero, 0, UNIT_COUNT);
    tcase_add_test(tests, the_snapshot_history_of_a_week_is_bounded_and_keeps_both_ends);
    tcase_add_test(tests, the_snapshot_history_keeps_fewer_of_large_snapshots);
    tcase_add_test(tests, automatic_units_keep_three_digits);
    suite_add_tcase(suite, tests);
    return suite;
}
