/* The schedule of a capture, against a source and a clock that the test moves by hand. */
#include "export/capture.h"
#include "source/source_ops.h"
#include "support/snapshots.h"
#include "target/target.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

static struct error error;

/* Times are milliseconds after STORY_START. A snapshot's one tag holds as many MiB, so a row shows its time. */
static struct {
    int64_t now, tick; /* each look at the clock adds `tick` */
    bool ended;
    struct {
        int64_t time;
        bool ends_frame;
    } ring[64];
    size_t ring_count;
    struct mark marks[4];
    size_t mark_count;
    int64_t lease_end;
    int readings;
} process;

int clock_gettime(clockid_t clock_id, struct timespec *tp)
{
    if (clock_id != CLOCK_BOOTTIME)
        return (int)syscall(SYS_clock_gettime, clock_id, tp);
    process.now += process.tick;
    *tp = (struct timespec){process.now / 1000, process.now % 1000 * MILLISECOND};
    return 0;
}

struct fake {
    struct source source;
    size_t next;
};

static void fill(struct snapshot *snapshot, int64_t time)
{
    begin_snapshot(snapshot, STORY_START + time * MILLISECOND);
    add_row(snapshot, GROUP_DEFAULT, "Time", time * MIB);
}

static struct source *fake_duplicate(const struct source *source, struct error *unused)
{
    (void)unused;
    struct fake *fake = mem_new(sizeof *fake);
    fake->source = *source;
    return &fake->source;
}

static void fake_close(struct source *source)
{
    mem_free(source);
}

static bool fake_now(struct source *source, struct raw_snapshot *raw, struct error *unused)
{
    (void)source, (void)unused;
    struct snapshot *snapshot = &raw->counted;
    process.readings++;
    fill(snapshot, process.now);
    add_row(snapshot, GROUP_ASSETS, "Hero", MIB);
    snapshot->state = process.ended ? PROCESS_EXITED : PROCESS_LIVE;
    return true;
}

static enum read_result fake_next_past(struct source *source, struct raw_snapshot *raw, struct error *unused)
{
    (void)unused;
    struct snapshot *snapshot = &raw->counted;
    struct fake *fake = (struct fake *)source;
    if (fake->next == process.ring_count)
        return READ_END;
    fill(snapshot, process.ring[fake->next].time);
    snapshot->ends_frame = process.ring[fake->next++].ends_frame;
    return READ_OK;
}

static const struct mark *fake_marks(const struct source *source, size_t *count)
{
    (void)source;
    *count = process.mark_count;
    return process.marks;
}

static bool fake_is_live(struct source *source)
{
    (void)source;
    return !process.ended;
}

static bool fake_control(struct source *source, const struct control *control, struct error *unused)
{
    (void)source, (void)unused;
    ck_assert_int_eq(control->kind, CONTROL_FRAME_SAMPLES);
    process.lease_end = process.now + 1000;
    return true;
}

static const struct process_ops fake_process = {.is_live = fake_is_live, .control = fake_control};
static const struct source_ops fake_ops = {
    .noun = "a fake",
    .duplicate = fake_duplicate,
    .close = fake_close,
    .read_now = fake_now,
    .read_past = fake_next_past,
    .marks = fake_marks,
    .process = &fake_process,
};
static const struct source fake = {.ops = &fake_ops};

static void sample(int64_t time, bool ends_frame)
{
    process.ring[process.ring_count].time = time;
    process.ring[process.ring_count++].ends_frame = ends_frame;
}

static struct capture *start(enum capture_format format, const char *path, int64_t interval, int64_t count)
{
    const struct capture_options options = {
        .format = format, .path = path, .interval = interval * MILLISECOND, .count = count};
    struct capture *capture = capture_start(&fake, &options, &error);
    assert_ok(capture, error);
    return capture;
}

/* Steps whenever the capture asks for it, `lateness` after the time that it names. */
static enum capture_status run_until(struct capture *capture, int64_t end, int64_t lateness)
{
    for (;;) {
        const enum capture_status status = capture_step(capture, &error);
        const int64_t due = capture_due(capture) / MILLISECOND;
        ck_assert_int_le(due, process.now + 100);
        if (status != CAPTURE_RUNNING)
            return status;
        process.now = due + lateness;
        if (process.now > end) {
            process.now = end;
            return status;
        }
    }
}

static const char *finish_and_list_times(struct capture *capture)
{
    assert_ok(capture_finish(capture, &error), error);
    char *name = strrchr(format("%s", list_folder("out")), '_') - strlen("LLM_Pid4121");
    const struct csv_cells *table = read_table(format("out/%s", strtok(name, " ")));
    const char *times = "";
    for (size_t line = 1; line < table->line_count; line++)
        times = *table_cell(table, line, 0) ? format("%s%ld ", times, strtol(table_cell(table, line, 0), NULL, 10))
                                            : format("%s- ", times);
    return times;
}

START_TEST(a_row_at_once_then_by_the_interval_without_drift_and_one_at_the_end)
{
    sample(10, false);
    process.now = 50;
    struct capture *capture = start(CAPTURE_UE_CSV, "out", 1000, 0);
    ck_assert_int_eq(run_until(capture, 3500, 7), CAPTURE_RUNNING);
    process.ended = true;
    ck_assert_int_eq(capture_step(capture, &error), CAPTURE_DONE);
    ck_assert_str_eq(finish_and_list_times(capture), "50 1057 2057 3057 3500 ");
}
END_TEST

START_TEST(slots_that_were_slept_through_get_empty_rows)
{
    struct capture *capture = start(CAPTURE_UE_CSV, "out", 1000, 0);
    run_until(capture, 0, 0);
    process.now = 3400;
    run_until(capture, 4200, 0);
    ck_assert_str_eq(finish_and_list_times(capture), "0 - - 3400 4000 4200 ");
}
END_TEST

START_TEST(the_count_ends_it_with_no_extra_row)
{
    struct capture *capture = start(CAPTURE_UE_CSV, "out", 250, 3);
    ck_assert_int_eq(run_until(capture, 9000, 0), CAPTURE_DONE);
    ck_assert_str_eq(finish_and_list_times(capture), "0 250 500 ");
}
END_TEST

START_TEST(rows_that_are_repeated_to_catch_up_count_too)
{
    struct capture *capture = start(CAPTURE_UE_CSV, "out", 10, 3);
    run_until(capture, 0, 0);
    process.now = 45;
    ck_assert_int_eq(capture_step(capture, &error), CAPTURE_DONE);
    ck_assert_str_eq(finish_and_list_times(capture), "0 45 45 ");
}
END_TEST

START_TEST(a_new_interval_counts_from_the_last_row)
{
    struct capture *capture = start(CAPTURE_UE_CSV, "out", 5000, 0);
    run_until(capture, 300, 0);
    capture_set_interval(capture, 500 * MILLISECOND);
    run_until(capture, 1100, 0);
    sample(1050, true);
    capture_set_interval(capture, 0);
    run_until(capture, 1200, 0);
    sample(1150, true);
    ck_assert_str_eq(finish_and_list_times(capture), "0 500 1000 1100 1150 1200 ");
}
END_TEST

START_TEST(interval_zero_gives_each_frame_after_the_start)
{
    sample(10, true);
    process.now = 20;
    struct capture *capture = start(CAPTURE_UE_CSV, "out", 0, 0);
    run_until(capture, 100, 0);
    sample(36, true);
    sample(40, false);
    sample(52, true);
    run_until(capture, 5000, 0);
    ck_assert_int_gt(process.lease_end, 5000);
    sample(4999, true);
    process.ended = true;
    ck_assert_int_eq(capture_step(capture, &error), CAPTURE_DONE);
    ck_assert_str_eq(finish_and_list_times(capture), "20 36 52 4999 5000 ");
    ck_assert_str_eq(read_file("out/LLMAssets" STAMP, NULL), "Hero,\n1.00,\n1.00,\n1.00,\n1.00,\n1.00,\n");
}
END_TEST

START_TEST(an_ended_source_gives_its_past_by_the_interval)
{
    const int64_t times[] = {5, 500, 1001, 1500, 2009, 2500, 7300, 7400};
    for (size_t i = 0; i < COUNT_OF(times); i++)
        sample(times[i], false);
    process.now = 7500;
    process.ended = true;
    struct capture *capture = start(CAPTURE_UE_CSV, "out", _i ? 1000 : 0, 0);
    ck_assert_int_eq(capture_step(capture, &error), CAPTURE_DONE);
    ck_assert_str_eq(finish_and_list_times(capture),
                     _i ? "5 1001 2009 - - - - 7300 7500 " : "5 500 1001 1500 2009 2500 7300 7400 7500 ");
}
END_TEST

START_TEST(a_recording_has_the_past_each_mark_once_and_the_exit)
{
    sample(10, false);
    sample(20, true);
    process.now = 30;
    process.marks[process.mark_count++] = (struct mark){15, "boot"};
    struct capture *capture = start(CAPTURE_RECORDING, "a.llm", 1000, 0);
    run_until(capture, 500, 0);
    process.marks[process.mark_count++] = (struct mark){400, "lobby"};
    run_until(capture, 1500, 0);
    process.marks[0] = process.marks[1]; /* The source forgets its oldest. */
    process.marks[1] = (struct mark){1400, "match"};
    run_until(capture, 1500, 0);
    process.mark_count = 0; /* After an exec it forgets all. */
    process.ended = true;
    assert_ok(capture_finish(capture, &error), error);

    struct source *source = target_open("a.llm", &error);
    assert_ok(source, error);
    size_t count;
    const struct mark *marks = source_marks(source, &count);
    ck_assert_uint_eq(count, 3);
    ck_assert_str_eq(format("%s %s %s", marks[0].name, marks[1].name, marks[2].name), "boot lobby match");
    struct snapshot last = {0};
    assert_ok(source_now(source, &last, &error), error);
    ck_assert(last.state == PROCESS_EXITED && last.warning_count == 0);
    snapshot_free(&last);

    capture = capture_start(source, &(struct capture_options){.format = CAPTURE_UE_CSV, .path = "out"}, &error);
    source_close(source);
    ck_assert_str_eq(finish_and_list_times(capture), "10 20 30 1030 1500 ");
}
END_TEST

START_TEST(a_recording_counts_from_now_and_keeps_its_past_on_top)
{
    sample(10, false);
    sample(20, false);
    sample(25, false);
    process.now = 30;
    struct capture *capture = start(CAPTURE_RECORDING, "a.llm", 1000, 2);
    ck_assert_int_eq(run_until(capture, 9000, 0), CAPTURE_DONE);
    assert_ok(capture_finish(capture, &error), error);

    struct source *source = target_open("a.llm", &error);
    assert_ok(source, error);
    capture = capture_start(source, &(struct capture_options){.format = CAPTURE_UE_CSV, .path = "out"}, &error);
    source_close(source);
    ck_assert_str_eq(finish_and_list_times(capture), "10 20 25 30 1030 ");
}
END_TEST

START_TEST(a_full_disk_fails_the_capture_and_keeps_its_rows)
{
    struct capture *capture = start(CAPTURE_UE_CSV, "out", 1000, 0);
    run_until(capture, 1500, 0);
    leave_disk_space(3);
    ck_assert_int_eq(run_until(capture, 9000, 0), CAPTURE_FAILED);
    assert_says(error, "No space left on device");
    ck_assert_str_eq(finish_and_list_times(capture), "0 1000 ");
}
END_TEST

/* Returns the end to read from. */
static int pipe_standard_output(void)
{
    int ends[2];
    signal(SIGPIPE, SIG_IGN);
    ck_assert(pipe(ends) == 0 && dup2(ends[1], STDOUT_FILENO) == STDOUT_FILENO);
    return ends[0];
}

START_TEST(a_closed_pipe_is_a_clean_end)
{
    const int reader = pipe_standard_output();
    struct capture *capture = start(CAPTURE_LONG_CSV, "-", 5000, 0);
    ck_assert_int_eq(run_until(capture, 100, 0), CAPTURE_RUNNING);
    close(reader);
    ck_assert_int_eq(capture_step(capture, &error), CAPTURE_DONE);
    assert_ok(capture_finish(capture, &error), error);
}
END_TEST

START_TEST(a_stalled_pipe_holds_neither_a_step_nor_the_finish)
{
    static const char page[4096];
    pipe_standard_output();
    fcntl(STDOUT_FILENO, F_SETFL, O_NONBLOCK);
    while (write(STDOUT_FILENO, page, sizeof page) > 0) {
    }
    fcntl(STDOUT_FILENO, F_SETFL, 0);
    process.tick = 90;
    struct capture *capture = start(CAPTURE_LONG_CSV, "-", 100, 0);
    ck_assert_int_eq(capture_step(capture, &error), CAPTURE_RUNNING);
    const int readings = process.readings;
    for (int i = 0; i < 3; i++)
        ck_assert_int_eq(capture_step(capture, &error), CAPTURE_RUNNING);
    ck_assert(readings > 0 && process.readings == readings); /* no rows pile up */
    ck_assert(!capture_finish(capture, &error));
    assert_says(error, "nothing reads standard output");
}
END_TEST

START_TEST(an_ended_process_is_written_whole_however_slowly_llmtop_runs)
{
    struct capture *capture = start(CAPTURE_UE_CSV, "out", 0, 0);
    run_until(capture, 10, 0);
    for (int64_t time = 21; time <= 26; time++)
        sample(time, true);
    process.ended = true;
    process.tick = 1000;
    ck_assert(strstr(finish_and_list_times(capture), "0 21 22 23 24 25 26 "));
}
END_TEST

START_TEST(only_the_long_format_goes_to_standard_output)
{
    ck_assert_ptr_null(capture_start(&fake, &(struct capture_options){.format = CAPTURE_UE_CSV, .path = "-"}, &error));
    assert_says(error, "--format long");
    ck_assert_str_eq(list_folder("."), "");
}
END_TEST

Suite *test_suite(void)
{
    TCase *tests = tcase_create("capture");
    tcase_add_test(tests, a_row_at_once_then_by_the_interval_without_drift_and_one_at_the_end);
    tcase_add_test(tests, slots_that_were_slept_through_get_empty_rows);
    tcase_add_test(tests, the_count_ends_it_with_no_extra_row);
    tcase_add_test(tests, rows_that_are_repeated_to_catch_up_count_too);
    tcase_add_test(tests, a_recording_counts_from_now_and_keeps_its_past_on_top);
    tcase_add_test(tests, a_new_interval_counts_from_the_last_row);
    tcase_add_test(tests, interval_zero_gives_each_frame_after_the_start);
    tcase_add_loop_test(tests, an_ended_source_gives_its_past_by_the_interval, 0, 2);
    tcase_add_test(tests, a_recording_has_the_past_each_mark_once_and_the_exit);
    tcase_add_test(tests, a_full_disk_fails_the_capture_and_keeps_its_rows);
    tcase_add_test(tests, a_closed_pipe_is_a_clean_end);
    tcase_add_test(tests, a_stalled_pipe_holds_neither_a_step_nor_the_finish);
    tcase_add_test(tests, an_ended_process_is_written_whole_however_slowly_llmtop_runs);
    tcase_add_test(tests, only_the_long_format_goes_to_standard_output);
    return suite_in_folders("capture", tests);
}
