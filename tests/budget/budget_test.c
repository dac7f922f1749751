/* Summaries, budgets as people write them, and verdicts. */
#include "base/mem.h"
#include "budget/budget_result.h"
#include "support/suite.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static struct budgets budgets;
static struct capture_summary summary;
static struct snapshot snapshot;
static struct budget_result result;
static struct error error;

static const struct {
    const char *text;
    size_t group;
    const char *glob;
    int64_t limit;
} spellings[] = {
    {"Audio=100", GROUP_DEFAULT, "Audio", 100},
    {" Virtual Memory = 1.5 GiB ", GROUP_DEFAULT, "Virtual Memory", 1610612736},
    {"PLATFORM : Total=2k", GROUP_PLATFORM, "Total", 2048},
    {"a=.25MB", GROUP_DEFAULT, "a", 262144},
    {"Functions:ns::operator==1T", GROUP_FUNCTIONS, "ns::operator=", 1099511627776},
    {"threads::pool=0", GROUP_DEFAULT, "threads::pool", 0},
    {"Net:Send=Baseline", GROUP_DEFAULT, "Net:Send", BUDGET_BASELINE},
};

START_TEST(a_budget_is_read_as_it_is_meant)
{
    ck_assert_msg(budgets_add(&budgets, spellings[_i].text, &error), "%s", error.text);
    ck_assert_uint_eq(budgets.items[0].group, spellings[_i].group);
    ck_assert_str_eq(budgets.items[0].glob, spellings[_i].glob);
    ck_assert_int_eq(budgets.items[0].limit, spellings[_i].limit);
}
END_TEST

static const struct {
    const char *line, *complaint;
} mistakes[] = {
    {"Audio", "no '=SIZE'"},
    {"=1M", "tag is missing"},
    {"platform:=1M", "tag is missing"},
    {"Audio=", "limit is missing"},
    {"Audio=-1M", "not a size"},
    {"Audio=1,5M", "comma"},
    {"Audio=1.024", "not a size"},
    {"Audio=5%", "not a size"},
    {"Audio=1M Net=2M", "one budget"},
    {"Audio=9999999T", "too large"},
    {"Audio=99999999999999999999", "too large"},
};

START_TEST(a_bad_budget_is_refused_with_its_line)
{
    char text[64];
    snprintf(text, sizeof text, "Net=1M\n\n%s\n", mistakes[_i].line);
    ck_assert(!budgets_parse(&budgets, text, "file", &error));
    ck_assert_msg(strstr(error.text, "file:3: ") && strstr(error.text, mistakes[_i].complaint), "%s", error.text);
}
END_TEST

static const struct {
    const char *text;
    int64_t baseline, limit; /* the limit is 0 for a text that is refused */
} tolerances[] = {
    {"5%,256K", 100 << 20, 105 << 20},
    {"256K, 5 %", 1 << 20, 1310720},
    {"0.5%", 1000, 1005},
    {"10%", -1000, -900},
    {"0", 7, 7},
    {"5", 0, 0},
    {"2,5%", 0, 0},
    {"0,5%", 0, 0},
    {"1K,2K", 0, 0},
    {"5%,", 0, 0},
    {"-5%", 0, 0},
};

START_TEST(a_tolerance_gives_the_larger_room)
{
    struct tolerance tolerance;
    ck_assert_int_eq(tolerance_parse(tolerances[_i].text, &tolerance, &error), tolerances[_i].limit != 0);
    if (tolerances[_i].limit != 0)
        ck_assert_int_eq(tolerance_limit(&tolerance, QUANTITY_BYTES, tolerances[_i].baseline), tolerances[_i].limit);
}
END_TEST

static void add_row(const char *name, enum row_kind kind, int64_t bytes)
{
    snapshot_add_row(&snapshot, GROUP_DEFAULT, name, kind)->bytes = bytes;
}

/* Rows come, go and change places. The expected values are read off the whole table of values. */
START_TEST(a_summary_agrees_with_the_whole_capture)
{
    enum { STEPS = 12, ROWS = 5 };
    static const char *const names[ROWS] = {"a", "b", "c", "d", "e"};
    int64_t values[STEPS][ROWS] = {0};
    unsigned seed = (unsigned)_i;
    for (int step = 0; step < STEPS; step++) {
        snapshot_reset(&snapshot);
        snapshot.time = step;
        for (int i = 0, turn = rand_r(&seed) % 2; i < ROWS; i++) {
            const int row = (i + turn) % ROWS;
            if (rand_r(&seed) % 3 > 0 || step == STEPS / 2)
                add_row(names[row], ROW_TAG, values[step][row] = 1 + rand_r(&seed) % 50);
        }
        capture_summary_add(&summary, &snapshot);
    }
    for (int row = 0; row < ROWS; row++) {
        int highest = 0;
        for (int step = 0; step < STEPS; step++)
            highest = values[step][row] > values[highest][row] ? step : highest;
        const struct capture_summary_row *found = capture_summary_find(&summary, GROUP_DEFAULT, names[row]);
        ck_assert_int_eq(found->first, values[0][row]);
        ck_assert_int_eq(found->last, values[STEPS - 1][row]);
        ck_assert_int_eq(found->peak, values[highest][row]);
        ck_assert_int_eq(found->peak_time, highest);
        ck_assert(found->sampled);
    }
}
END_TEST

static const struct {
    const char *budgets, *over;
    enum budget_status status;
} trials[] = {
    {"*=25", "World", BUDGET_STATUS_OVER},
    {"*=25\nWorld=30", "", BUDGET_STATUS_WITHIN},
    {"W*=100\n*Sky=5\n*=100", "World/Sky", BUDGET_STATUS_OVER},
    {"World=100\nWorld=29", "World", BUDGET_STATUS_OVER},
    {"T*=99", "Total", BUDGET_STATUS_OVER},
    {"total=99", "Total", BUDGET_STATUS_OVER},
    {"a[1]=1", "a[1]", BUDGET_STATUS_OVER},
    {"World=1\nSky=100", "World", BUDGET_STATUS_UNKNOWN},
    {"World=100\nMMIO=100", "", BUDGET_STATUS_INCOMPLETE},
    {"World=1\nMMIO=100", "World", BUDGET_STATUS_OVER},
    {"platform:World=100", "", BUDGET_STATUS_UNKNOWN},
};

START_TEST(each_row_is_held_to_the_budget_that_is_meant_for_it)
{
    char text[64];
    snprintf(text, sizeof text, "%s", trials[_i].budgets);
    snapshot_reset(&snapshot);
    add_row("Total", ROW_TOTAL, 100);
    add_row("MMIO", ROW_RESIDENT, UNAVAILABLE);
    add_row("World", ROW_TAG, 30);
    add_row("World/Sky", ROW_TAG, 10);
    add_row("a[1]", ROW_TAG, 2);
    add_row("a1", ROW_TAG, 2);
    ck_assert(budgets_parse(&budgets, text, "file", &error));
    capture_summary_add(&summary, &snapshot);
    budget_result_judge(&result, &(struct budget_limits){.budgets = &budgets}, &summary);
    ck_assert_int_eq(budget_result_status(&result), trials[_i].status);
    size_t over = 0;
    for (size_t i = 0; i < result.count; i++) {
        if (result.checks[i].status == BUDGET_STATUS_OVER) {
            ck_assert_str_eq(result.checks[i].name, trials[_i].over);
            over++;
        }
    }
    ck_assert_uint_eq(over, *trials[_i].over != '\0');
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("budgets");
    TCase *tests = tcase_create("budgets");
    tcase_add_loop_test(tests, a_budget_is_read_as_it_is_meant, 0, COUNT_OF(spellings));
    tcase_add_loop_test(tests, a_bad_budget_is_refused_with_its_line, 0, COUNT_OF(mistakes));
    tcase_add_loop_test(tests, a_tolerance_gives_the_larger_room, 0, COUNT_OF(tolerances));
    tcase_add_loop_test(tests, a_summary_agrees_with_the_whole_capture, 0, 20);
    tcase_add_loop_test(tests, each_row_is_held_to_the_budget_that_is_meant_for_it, 0, COUNT_OF(trials));
    suite_add_tcase(suite, tests);
    return suite;
}
