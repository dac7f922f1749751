/* Which functions have series, from one exposition to the next. */
#include "export/prometheus/prometheus.h"
#include "support/snapshots.h"

static struct snapshot snapshot;
static struct largest largest;

static void begin(void)
{
    begin_snapshot(&snapshot, STORY_START);
    snapshot.groups[GROUP_FUNCTIONS].on = true;
}

static struct row *function(const char *name, int64_t bytes)
{
    struct row *row = add_row(&snapshot, GROUP_FUNCTIONS, name, bytes);
    row->peak = bytes;
    return row;
}

/* The series of a family, for two functions, as "a=1 b=2 ". */
static const char *series_of(const char *family)
{
    struct exposition exposition = {0};
    struct buffer text = {0};
    prometheus_add(&exposition, &snapshot, (struct series_limits){.tags = 1, .functions = 2}, &largest);
    prometheus_finish(&exposition, &text);
    buffer_add(&text, "", 1);
    const char *found = "", *start = format("\n%s{", family);
    for (const char *line = strstr(text.bytes, start); line; line = strstr(line + 1, start)) {
        char name[32], value[32];
        ck_assert_int_eq(sscanf(strstr(line, "function=\""), "function=\"%31[^\"]\"} %31s", name, value), 2);
        found = format("%s%s=%s ", found, name, value);
    }
    buffer_free(&text);
    return found;
}

#define assert_series(expected) ck_assert_str_eq(series_of("llm_function_heap_bytes"), (expected))

static void three_functions(int64_t a, int64_t b, int64_t c)
{
    begin();
    function("a", a);
    function("b", b);
    function("c", c);
}

START_TEST(functions_of_a_similar_size_do_not_take_turns)
{
    three_functions(1000, 100, 99);
    assert_series("a=1000 b=100 (other)=99 ");
    three_functions(1000, 0, 199);
    assert_series("a=1000 b=0 (other)=199 ");
    three_functions(1000, 0, 200);
    assert_series("a=1000 c=200 (other)=0 ");
    three_functions(1000, 399, 1);
    assert_series("a=1000 c=1 (other)=399 ");
}
END_TEST

START_TEST(a_race_between_growing_functions_changes_no_series)
{
    int changes = 0;
    bool had_b = true;
    for (int64_t size = 1000; size < 1000000; size += 500) {
        const int64_t lead = size % 1000 ? -400 : 400;
        three_functions(10 * MIB, size + lead, size);
        const bool has_b = strstr(series_of("llm_function_heap_bytes"), " b=");
        changes += has_b != had_b;
        had_b = has_b;
    }
    ck_assert_int_eq(changes, 0);
}
END_TEST

START_TEST(a_row_that_comes_and_goes_keeps_its_series_until_an_exec)
{
    three_functions(1000, 100, 10);
    assert_series("a=1000 b=100 (other)=10 ");
    begin();
    function("c", 10);
    assert_series("a=0 b=0 (other)=10 ");
    snapshot.started++;
    assert_series("c=10 (other)=0 ");
}
END_TEST

START_TEST(an_estimate_has_its_error_and_the_unknown_has_no_series)
{
    begin();
    function("a", 1000);
    struct row *estimated = function("b", 100);
    estimated->estimate = true;
    estimated->error = 7;
    ck_assert_str_eq(series_of("llm_function_heap_error_bytes"), "a=0 b=7 ");
    estimated->bytes = UNAVAILABLE;
    assert_series("");
    begin_snapshot(&snapshot, STORY_START);
    assert_series("");
}
END_TEST

static void tear_down(void)
{
    largest_free(&largest);
    snapshot_free(&snapshot);
}

Suite *test_suite(void)
{
    TCase *tests = tcase_create("largest");
    tcase_add_checked_fixture(tests, NULL, tear_down);
    tcase_add_test(tests, functions_of_a_similar_size_do_not_take_turns);
    tcase_add_test(tests, a_race_between_growing_functions_changes_no_series);
    tcase_add_test(tests, a_row_that_comes_and_goes_keeps_its_series_until_an_exec);
    tcase_add_test(tests, an_estimate_has_its_error_and_the_unknown_has_no_series);
    return suite_in_folders("largest", tests);
}
