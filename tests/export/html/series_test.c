/* The thinning of a long capture. */
#include "export/html/series.h"
#include "support/snapshots.h"

enum { TAGS = 6, MOMENTS = 20000 };

static struct snapshot snapshot;
static struct capture_summary summary;
static struct series series;
static const struct capture_summary_group *const group = &summary.groups[GROUP_DEFAULT];

static void feed(void)
{
    capture_summary_add(&summary, &snapshot);
    series_add(&series, &snapshot, GROUP_DEFAULT, group);
}

static void add_tags(int64_t time, const int64_t *bytes, size_t count)
{
    static const char *const names[TAGS] = {"A", "B", "C", "D", "E", "F"};
    begin_snapshot(&snapshot, time);
    for (size_t i = 0; i < count; i++)
        add_row(&snapshot, GROUP_DEFAULT, names[i], bytes[i]);
}

static int64_t highest(size_t row)
{
    int64_t most = UNAVAILABLE;
    for (size_t i = 0; i < series.count; i++)
        if (series_cell(&series.points[i], group, row).high > most)
            most = series_cell(&series.points[i], group, row).high;
    return most;
}

/* A tag joins every 3,000 moments. */
START_TEST(every_point_is_a_real_snapshot_and_no_high_is_lost)
{
    static int64_t truth[MOMENTS][TAGS];
    int64_t peaks[TAGS] = {0};
    uint64_t seed = 1 + (uint64_t)_i;
    for (size_t i = 0; i < MOMENTS; i++) {
        const size_t count = i / 3000 < TAGS ? i / 3000 + 1 : TAGS;
        for (size_t tag = 0; tag < TAGS; tag++) {
            truth[i][tag] = tag < count ? (int64_t)(next_random(&seed) % (100 * MIB)) - 10 * MIB : 0;
            peaks[tag] = truth[i][tag] > peaks[tag] ? truth[i][tag] : peaks[tag];
        }
        add_tags(STORY_START + (int64_t)i * SECOND, truth[i], count);
        feed();
    }
    ck_assert_uint_le(series.count, 4096);
    series_thin(&series, 100, group);

    ck_assert(series.count > 90 && series.count <= 100);
    ck_assert_int_eq(series.points[0].time, STORY_START);
    ck_assert_int_eq(series.points[series.count - 1].time, STORY_START + (MOMENTS - 1) * SECOND);
    for (size_t i = 0; i < series.count; i++) {
        const struct series_point *point = &series.points[i];
        ck_assert(i == 0 || point[-1].time < point->time);
        for (size_t tag = 0; tag < TAGS; tag++)
            ck_assert_int_eq(series_cell(point, group, tag).bytes, truth[(point->time - STORY_START) / SECOND][tag]);
    }
    for (size_t tag = 0; tag < TAGS; tag++)
        ck_assert_int_eq(highest(tag), peaks[tag]);
}
END_TEST

START_TEST(the_highest_snapshot_of_an_interval_is_the_one_kept)
{
    for (int64_t i = 0; i < 1000; i++) {
        add_tags(STORY_START + i * SECOND, (int64_t[]){i == 333 ? 9 * MIB : MIB}, 1);
        feed();
    }
    series_thin(&series, 3, group);
    ck_assert_uint_eq(series.count, 3);
    ck_assert_int_eq(series.points[1].time, STORY_START + 333 * SECOND);
    ck_assert_int_eq(series.points[1].cells[0].bytes, 9 * MIB);
}
END_TEST

START_TEST(a_peak_between_two_snapshots_is_a_high_of_the_later)
{
    static const int64_t peaks[] = {5, 5, 70, 70}, highs[] = {1, 1, 70, 1};
    for (size_t i = 0; i < COUNT_OF(peaks); i++) {
        begin_snapshot(&snapshot, STORY_START + (int64_t)i * SECOND);
        add_row(&snapshot, GROUP_DEFAULT, "A", 1)->peak = peaks[i];
        feed();
        ck_assert_int_eq(series.points[i].cells[0].high, highs[i]);
    }
}
END_TEST

START_TEST(times_that_leap_or_go_back_still_give_ordered_points)
{
    static const int64_t times[] = {INT64_MIN + 1, 0, -5, 7, 7, INT64_MAX, 3};
    for (size_t i = 0; i < COUNT_OF(times); i++) {
        add_tags(times[i], (int64_t[]){(int64_t)i}, 1);
        feed();
    }
    series_thin(&series, 4, group);
    ck_assert_uint_le(series.count, 4);
    for (size_t i = 1; i < series.count; i++)
        ck_assert_int_le(series.points[i - 1].time, series.points[i].time);
    ck_assert_int_eq(series.points[series.count - 1].cells[0].bytes, 6);
}
END_TEST

Suite *test_suite(void)
{
    TCase *tests = tcase_create("series");
    tcase_add_loop_test(tests, every_point_is_a_real_snapshot_and_no_high_is_lost, 0, 3);
    tcase_add_test(tests, the_highest_snapshot_of_an_interval_is_the_one_kept);
    tcase_add_test(tests, a_peak_between_two_snapshots_is_a_high_of_the_later);
    tcase_add_test(tests, times_that_leap_or_go_back_still_give_ordered_points);
    return suite_in_folders("series", tests);
}
