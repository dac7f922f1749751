/* Calls, the peak and the past of real processes, which run probes/moments.c. */
#include "segment/builder.h"

#include "target/target.h"

#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum { TEMPORARIES = 100000 };

static pid_t probe;
static int to_probe, from_probe;
static struct source *source;
static struct snapshot snapshot;
static struct error error;

static void await_probe(void)
{
    for (char byte = 0; byte != '\n';)
        ck_assert_int_eq(read(from_probe, &byte, 1), 1);
}

static void start(const char *scenario)
{
    char path[PATH_MAX];
    int in[2], out[2];
    snprintf(path, sizeof path, "%s/tests/source/probes/moments", getenv("BUILD_DIR"));
    ck_assert(pipe2(in, O_CLOEXEC) == 0 && pipe2(out, O_CLOEXEC) == 0);
    probe = fork();
    if (probe == 0) {
        dup2(in[0], STDIN_FILENO);
        dup2(out[1], STDOUT_FILENO);
        _exit(execl(path, path, scenario, "-LLM", "-LLMTAGSETS=Assets,Sizes", NULL));
    }
    close(in[0]);
    close(out[1]);
    to_probe = in[1];
    from_probe = out[0];
    await_probe();
    source = source_open_pid(probe, &error);
    ck_assert_msg(source, "%s", error.text);
}

static void step(void)
{
    ck_assert_int_eq(write(to_probe, "\n", 1), 1);
    await_probe();
}

static void bring_to(enum process_state state)
{
    if (state == PROCESS_LIVE)
        return;
    ck_assert_int_eq(state == PROCESS_DEAD ? kill(probe, SIGKILL) : (int)write(to_probe, "\n", 1) - 1, 0);
    ck_assert_int_eq(waitpid(probe, NULL, 0), probe);
    probe = 0;
}

static void tear_down(void)
{
    if (probe != 0)
        bring_to(PROCESS_DEAD);
    close(to_probe);
    close(from_probe);
    source_close(source);
    snapshot_free(&snapshot);
    snapshot = (struct snapshot){0};
}

static void check_snapshot(bool was_read)
{
    ck_assert_msg(was_read, "%s", error.text);
    expect_sound(&snapshot);
    expect_sound_site_usages(&snapshot, source_code(source));
}

static void look_at_peak(void)
{
    check_snapshot(source_peak(source, &snapshot, &error) == READ_OK);
    ck_assert(snapshot.is_peak);
}

static void expect_row(enum group_id group, const char *name, int64_t bytes, int64_t blocks)
{
    EXPECT_BYTES(&snapshot, group, name, bytes);
    ck_assert_int_eq(row_of(&snapshot, group, name)->blocks, blocks);
}

static void expect_calls(enum group_id group, const char *name, int64_t calls)
{
    ck_assert_int_eq(row_of(&snapshot, group, name)->allocations, calls);
}

/* The sum of that value over the tag's exact usages. */
#define SUM_OF_USAGES(tag, member) sum_of_usages(tag, offsetof(struct site_usage, member))

static int64_t sum_of_usages(const char *tag, size_t offset)
{
    const struct row *row = row_of(&snapshot, GROUP_DEFAULT, tag);
    int64_t sum = 0;
    for (const struct site_usage *usage = snapshot.site_usages;
         usage < snapshot.site_usages + snapshot.site_usage_count; usage++)
        if (usage->kind == USAGE_HEAP && &snapshot.groups[GROUP_DEFAULT].rows[usage->row] == row)
            sum += *(const int64_t *)((const char *)usage + offset);
    return sum;
}

static void expect_the_spike(void)
{
    expect_row(GROUP_DEFAULT, "Base", 3 * MIB, 1);
    expect_row(GROUP_DEFAULT, "Level", 20 * MIB, 20);
    expect_row(GROUP_SUMMARY, "Level", 20 * MIB, 20);
    expect_row(GROUP_ASSETS, "boss", 20 * MIB, 20);
    expect_row(GROUP_SIZES, "512K-1M", 20 * MIB, 20);
    expect_row(GROUP_MODULES, "moments", 23 * MIB, 21);
    expect_row(GROUP_FUNCTIONS, "make_spike", 20 * MIB, 20);
    expect_row(GROUP_FUNCTIONS, "load_base", 3 * MIB, 1);
}

static void expect_the_peak_of_spike(enum process_state state)
{
    expect_the_spike();
    expect_row(GROUP_DEFAULT, "Late", 0, 0);
    expect_row(GROUP_ASSETS, "rock", 0, 0);
    expect_calls(GROUP_DEFAULT, "Level", UNAVAILABLE);
    ck_assert(snapshot.frames == 2 && snapshot.state == state && !snapshot.has_allocations);
    ck_assert(!warns(&snapshot, "highest sample"));
}

START_TEST(the_peak_is_kept_with_nobody_watching)
{
    start("spike");
    check_snapshot(source_now(source, &snapshot, &error));
    const int64_t before = snapshot.time;
    step();
    bring_to((enum process_state)_i);
    look_at_peak();
    expect_the_peak_of_spike((enum process_state)_i);
    const int64_t at_peak = snapshot.time;
    check_snapshot(source_now(source, &snapshot, &error));
    ck_assert(before < at_peak && at_peak < snapshot.time && !snapshot.is_peak);
    expect_row(GROUP_DEFAULT, "Late", 2 * MIB, 1);
}
END_TEST

START_TEST(code_has_true_peaks)
{
    start("spike");
    step();
    check_snapshot(source_now(source, &snapshot, &error));
    expect_row(GROUP_MODULES, "moments", 5 * MIB, 2);
    ck_assert_int_eq(row_of(&snapshot, GROUP_MODULES, "moments")->peak, 23 * MIB);
    ck_assert_int_eq(SUM_OF_USAGES("Level/Spike", function_peak), 20 * MIB);
}
END_TEST

START_TEST(a_heap_that_is_at_its_peak_gives_the_present)
{
    start("plateau");
    look_at_peak();
    expect_the_spike();
    expect_calls(GROUP_DEFAULT, "Level", 20);
}
END_TEST

START_TEST(the_peak_is_that_of_the_latest_program)
{
    start("launcher");
    look_at_peak();
    expect_row(GROUP_FUNCTIONS, "make_spike", 40 * MIB, 40);
    step();
    step();
    look_at_peak();
    expect_the_peak_of_spike(PROCESS_LIVE);
}
END_TEST

START_TEST(calls_that_leave_nothing_behind_are_counted)
{
    start("temporaries");
    bring_to((enum process_state)_i);
    check_snapshot(source_now(source, &snapshot, &error));
    ck_assert(snapshot.has_allocations);
    expect_row(GROUP_DEFAULT, "Level/Churn", 0, 0);
    expect_calls(GROUP_DEFAULT, "Level/Churn", 4 * TEMPORARIES);
    expect_calls(GROUP_DEFAULT, "Level", 4 * TEMPORARIES);
    expect_calls(GROUP_SUMMARY, "Level", 4 * TEMPORARIES);
    expect_calls(GROUP_ASSETS, "spark", 4 * TEMPORARIES);
    expect_calls(GROUP_SIZES, "17-32", 4 * TEMPORARIES);
    ck_assert_int_eq(SUM_OF_USAGES("Level/Churn", allocations), 4 * TEMPORARIES);
    const int64_t all = 4 * TEMPORARIES + row_of(&snapshot, GROUP_DEFAULT, "Untagged")->allocations;
    expect_calls(GROUP_DEFAULT, "Heap", all);
    ck_assert_int_ge(row_of(&snapshot, GROUP_MODULES, "moments")->allocations, 4 * TEMPORARIES);
}
END_TEST

Suite *test_suite(void)
{
    TCase *tests = tcase_create("moments");
    tcase_add_checked_fixture(tests, NULL, tear_down);
    tcase_set_timeout(tests, 120);
    tcase_add_loop_test(tests, the_peak_is_kept_with_nobody_watching, PROCESS_LIVE, PROCESS_DEAD + 1);
    tcase_add_test(tests, code_has_true_peaks);
    tcase_add_test(tests, a_heap_that_is_at_its_peak_gives_the_present);
    tcase_add_test(tests, the_peak_is_that_of_the_latest_program);
    tcase_add_loop_test(tests, calls_that_leave_nothing_behind_are_counted, PROCESS_LIVE, PROCESS_DEAD + 1);
    Suite *suite = suite_create("source");
    suite_add_tcase(suite, tests);
    return suite;
}
