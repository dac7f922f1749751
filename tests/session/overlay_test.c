/* What the session adds to a snapshot shows in the view, and the snapshot stays as it was. */
#include "base/clock.h"
#include "session/code_rows.h"
#include "session/overlay.h"
#include "support/suite.h"

static struct snapshot snapshot;
static struct overlay overlay;

static void fill(int64_t time, int64_t bytes)
{
    snapshot_reset(&snapshot);
    snapshot.time = time;
    struct row *row = snapshot_add_row(&snapshot, GROUP_DEFAULT, "Audio", ROW_TAG);
    row->bytes = row->peak = bytes;
    snapshot_add_function_usage(&snapshot,
                                &(struct function_usage){.module = "game", .function = "mix", .bytes = bytes});
}

static void end(void)
{
    overlay_free(&overlay);
    snapshot_free(&snapshot);
}

START_TEST(rows_for_code_are_in_the_view_alone)
{
    char name[CODE_ROW_NAME_SIZE];
    code_row_join(name, "Audio", "game", "mix");
    for (int64_t bytes = 1; bytes <= 3; bytes++) {
        fill(0, bytes);
        const struct snapshot *view = overlay_show(&overlay, &snapshot);
        ck_assert_uint_eq(view->groups[GROUP_DEFAULT].count, 3);
        ck_assert_int_eq(snapshot_find(view, GROUP_DEFAULT, name)->bytes, bytes);
        ck_assert_uint_eq(snapshot.groups[GROUP_DEFAULT].count, 1);
    }
}
END_TEST

START_TEST(a_raised_peak_is_in_the_view_alone)
{
    struct trends *trends = trends_new();
    fill(0, 900);
    trends_add(trends, &snapshot);
    fill(10 * SECOND, 100);
    snapshot.function_usage_count = (size_t)_i; /* with none, the view starts by sharing every row */
    trends_add(trends, overlay_show(&overlay, &snapshot));
    overlay_raise_peaks(&overlay, trends);
    ck_assert_int_eq(snapshot_find(&overlay.view, GROUP_DEFAULT, "Audio")->peak, 900);
    ck_assert_int_eq(snapshot_find(&snapshot, GROUP_DEFAULT, "Audio")->peak, 100);
    trends_free(trends);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("overlay");
    TCase *tests = tcase_create("overlay");
    tcase_add_checked_fixture(tests, NULL, end);
    tcase_add_test(tests, rows_for_code_are_in_the_view_alone);
    tcase_add_loop_test(tests, a_raised_peak_is_in_the_view_alone, 0, 2);
    suite_add_tcase(suite, tests);
    return suite;
}
