/* Calls, the peak and the past of real processes, which run probes/moments.c, and of their recordings. */
#include "segment/builder.h"

#include "base/clock.h"
#include "export/capture.h"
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

static void go_to_mark(size_t number)
{
    size_t count = 0;
    const struct mark *marks;
    do {
        ck_assert_int_eq(source_next_past(source, &snapshot, &error), READ_OK);
        marks = source_marks(source, &count);
    } while (count <= number || snapshot.time < marks[number].time);
    ck_assert_int_eq(snapshot.time, marks[number].time);
}

static struct capture *begin_recording(void)
{
    const struct capture_options options = {.format = CAPTURE_RECORDING, .path = path_of("a.llm"), .interval = 1};
    unlink(options.path);
    struct capture *capture = capture_start(source, &options, &error);
    ck_assert_msg(capture, "%s", error.text);
    return capture;
}

static void open_file(const char *path)
{
    source_close(source);
    source = target_open(path, &error);
    ck_assert_msg(source, "%s", error.text);
}

static void switch_to_recording(void)
{
    struct capture *capture = begin_recording();
    while (!source_is_live(source) && capture_step(capture, &error) == CAPTURE_RUNNING) {
    }
    ck_assert_msg(capture_finish(capture, &error), "%s", error.text);
    open_file(path_of("a.llm"));
}

START_TEST(a_mark_keeps_code_sets_and_calls)
{
    start("two_marks");
    bring_to(_i == 0 ? PROCESS_LIVE : PROCESS_DEAD);
    if (_i == 2)
        switch_to_recording();
    go_to_mark(0);
    check_snapshot(true);
    expect_row(GROUP_FUNCTIONS, "load_base", 3 * MIB, 1);
    expect_row(GROUP_MODULES, "moments", 3 * MIB, 1);
    ck_assert(!snapshot_find(&snapshot, GROUP_ASSETS, "rock") && !snapshot_find(&snapshot, GROUP_ASSETS, "boss"));

    go_to_mark(1);
    check_snapshot(true);
    expect_row(GROUP_FUNCTIONS, "load_late", 2 * MIB, 1);
    expect_row(GROUP_ASSETS, "rock", 2 * MIB, 1);
    expect_row(GROUP_SIZES, "1M-2M", 2 * MIB, 1);
    expect_calls(GROUP_ASSETS, "spark", TEMPORARIES);
    expect_calls(GROUP_DEFAULT, "Level", TEMPORARIES);
    ck_assert_int_eq(SUM_OF_USAGES("Level/Churn", allocations), TEMPORARIES);
    ck_assert_int_eq(row_of(&snapshot, GROUP_MODULES, "moments")->peak, 5 * MIB);
}
END_TEST

START_TEST(a_reader_gets_only_the_past_code_that_it_wants)
{
    start("two_marks");
    source_want_past_code(source, PAST_CODE_NOWHERE);
    go_to_mark(0);
    ck_assert(snapshot.site_usage_count == 0 && !snapshot.groups[GROUP_ASSETS].on && !snapshot.has_allocations);
    source_want_past_code(source, PAST_CODE_AT_MARKS);
    go_to_mark(1);
    expect_row(GROUP_FUNCTIONS, "load_base", 3 * MIB, 1);
}
END_TEST

static void expect_same_heap(const struct snapshot *expected)
{
    ck_assert(snapshot.time == expected->time && snapshot.site_usage_count == expected->site_usage_count);
    for (enum group_id id = 0; id < GROUP_COUNT; id++) {
        const struct group *group = &expected->groups[id];
        ck_assert_uint_eq(snapshot.groups[id].count, group->count);
        for (size_t i = 0; i < group->count; i++) {
            const struct row *row = &group->rows[i], *got = row_of(&snapshot, id, row->name);
            ck_assert_msg(got->bytes == row->bytes && got->blocks == row->blocks && got->peak == row->peak &&
                              got->allocations == row->allocations && got->resident == row->resident,
                          "%s differs in %s", row->name, group->name);
        }
    }
}

START_TEST(a_recording_has_the_peak_of_its_process_and_so_has_its_copy)
{
    struct snapshot of_process = {0};
    start("spike");
    step();
    bring_to((enum process_state)_i);
    look_at_peak();
    snapshot_copy(&of_process, &snapshot);
    for (int copy = 0; copy < 2; copy++) {
        switch_to_recording();
        look_at_peak();
        expect_the_peak_of_spike((enum process_state)_i);
        expect_same_heap(&of_process);
        ck_assert_int_eq(SUM_OF_USAGES("Level/Spike", function_peak), 20 * MIB);
    }
    snapshot_free(&of_process);
}
END_TEST

/* The file is opened while it is still being written, which is all that a killed writer leaves. */
START_TEST(a_recording_that_was_cut_off_has_its_peak_so_far)
{
    start(_i == 0 ? "spike" : "plateau");
    struct capture *capture = begin_recording();
    ck_assert_int_eq(capture_step(capture, &error), CAPTURE_RUNNING);
    if (_i == 0)
        step();
    const int64_t since = clock_wall();
    do {
        ck_assert_int_eq(capture_step(capture, &error), CAPTURE_RUNNING);
        open_file(path_of("a.llm"));
        ck_assert(source_now(source, &snapshot, &error));
    } while (snapshot.time < since);
    look_at_peak();
    expect_the_spike();
    ck_assert(warns(&snapshot, "cut off") && !warns(&snapshot, "highest sample"));
    ck_assert(capture_finish(capture, &error));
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
    tcase_add_loop_test(tests, a_mark_keeps_code_sets_and_calls, 0, 3);
    tcase_add_test(tests, a_reader_gets_only_the_past_code_that_it_wants);
    tcase_add_loop_test(tests, a_recording_has_the_peak_of_its_process_and_so_has_its_copy, PROCESS_EXITED,
                        PROCESS_DEAD + 1);
    tcase_add_loop_test(tests, a_recording_that_was_cut_off_has_its_peak_so_far, 0, 2);
    Suite *suite = suite_create("source");
    suite_add_tcase(suite, tests);
    return suite;
}
