#include "base/text.h"
#include "csv/write/long_csv.h"
#include "support/snapshots.h"

#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

#define LONG_FILE "out/LLMLong" STAMP

static struct snapshot snapshot;
static struct error error;

static struct long_csv *open_csv(const char *folder)
{
    struct long_csv *csv = long_csv_open(folder, &error);
    assert_ok(csv, error);
    return csv;
}

static struct long_csv *open_output(int fd)
{
    signal(SIGPIPE, SIG_IGN);
    ck_assert_int_eq(dup2(fd, STDOUT_FILENO), STDOUT_FILENO);
    close(fd);
    return open_csv("-");
}

static enum long_csv_flow send_snapshot(struct long_csv *csv)
{
    assert_ok(long_csv_add(csv, &snapshot, &error), error);
    return long_csv_send(csv, &error);
}

static void send_story(struct long_csv *csv)
{
    for (int i = 0; i < STORY_LENGTH; i++) {
        story_snapshot(&snapshot, i);
        assert_ok(send_snapshot(csv) == LONG_CSV_SENT, error);
    }
    assert_ok(long_csv_close(csv, &error), error);
}

START_TEST(holds_the_format_and_replaces_no_file)
{
    send_story(open_csv("out"));
    send_story(open_csv("out"));
    ck_assert_str_eq(list_folder("out"), "LLMLong" STAMP " LLMLong_Pid4121_2026.12.25-08.00.01.csv ");
    ck_assert_str_eq(read_file(LONG_FILE, NULL), read_file(fixture("long.csv"), NULL));
}
END_TEST

START_TEST(standard_output_gets_the_same_text)
{
    send_story(open_output(creat("stdout", 0666)));
    ck_assert_str_eq(read_file("stdout", NULL), read_file(fixture("long.csv"), NULL));
}
END_TEST

START_TEST(awkward_names_survive_a_round_trip)
{
    begin_snapshot(&snapshot, STORY_START);
    for (int i = 0; awkward_names[i]; i++)
        add_row(&snapshot, GROUP_DEFAULT, safe(awkward_names[i]), i);
    struct long_csv *csv = open_csv("out");
    assert_ok(send_snapshot(csv) == LONG_CSV_SENT && long_csv_close(csv, &error), error);

    const struct csv_cells *table = read_table(LONG_FILE);
    assert_rectangular(table);
    for (int i = 0; awkward_names[i]; i++) {
        char *cell = table_cell(table, 1 + i, 2);
        ck_assert_msg(!strpbrk(cell, ";\t\r\n\033") && !strchr("=+-@ ", *cell), "unsafe: '%s'", cell);
        text_unescape(cell);
        ck_assert_str_eq(cell, awkward_names[i]);
    }
}
END_TEST

START_TEST(a_full_disk_leaves_whole_moments)
{
    struct long_csv *csv = _i ? open_output(creat("stdout", 0666)) : open_csv("out");
    story_snapshot(&snapshot, 0);
    assert_ok(send_snapshot(csv) == LONG_CSV_SENT, error);
    leave_disk_space(100);
    ck_assert_int_eq(send_snapshot(csv), LONG_CSV_FAILED);
    assert_says(error, "No space left on device");
    assert_ok(long_csv_close(csv, &error), error);
    const struct csv_cells *table = read_table(_i ? "stdout" : LONG_FILE);
    assert_rectangular(table);
    ck_assert_uint_eq(table->line_count, 1 + 7);
}
END_TEST

START_TEST(a_full_device_is_an_error)
{
    struct long_csv *csv = open_output(open("/dev/full", O_WRONLY));
    story_snapshot(&snapshot, 0);
    ck_assert_int_eq(send_snapshot(csv), LONG_CSV_FAILED);
    assert_says(error, "cannot write standard output: No space left on device");
    long_csv_close(csv, &error);
}
END_TEST

START_TEST(a_closed_pipe_is_no_error_and_is_noticed_while_idle)
{
    int ends[2];
    ck_assert_int_eq(pipe(ends), 0);
    struct long_csv *csv = open_output(ends[1]);
    ck_assert_int_eq(long_csv_send(csv, &error), LONG_CSV_SENT);
    close(ends[0]);
    ck_assert_int_eq(long_csv_send(csv, &error), LONG_CSV_CLOSED);
    story_snapshot(&snapshot, 0);
    ck_assert_int_eq(send_snapshot(csv), LONG_CSV_CLOSED);
    assert_ok(long_csv_close(csv, &error), error);
}
END_TEST

START_TEST(a_slow_reader_sees_only_whole_lines_and_misses_none)
{
    enum { ROWS = 4000 };
    static char received[ROWS * 64];
    int ends[2];
    ck_assert_int_eq(pipe(ends), 0);
    ck_assert_int_gt(fcntl(ends[0], F_SETPIPE_SZ, 64 << 10), 0);
    ck_assert_int_eq(fcntl(ends[0], F_SETFL, O_NONBLOCK), 0);
    struct long_csv *csv = open_output(ends[1]);
    begin_snapshot(&snapshot, STORY_START);
    for (int i = 0; i < ROWS; i++)
        add_row(&snapshot, GROUP_DEFAULT, format("Tag%d", i), i);
    ck_assert_int_eq(send_snapshot(csv), LONG_CSV_WAITING);

    size_t size = 0;
    for (enum long_csv_flow flow = LONG_CSV_WAITING; flow != LONG_CSV_SENT;) {
        flow = long_csv_send(csv, &error);
        const ssize_t got = read(ends[0], received + size, sizeof received - size);
        size += got > 0 ? got : 0;
        ck_assert(size == 0 || received[size - 1] == '\n');
    }
    assert_ok(long_csv_close(csv, &error), error);
    write_file("received", received, size);
    const struct csv_cells *table = read_table("received");
    ck_assert_uint_eq(table->line_count, 1 + ROWS);
    for (int i = 0; i < ROWS; i++)
        ck_assert_str_eq(table_cell(table, 1 + i, 2), format("Tag%d", i));
}
END_TEST

Suite *test_suite(void)
{
    TCase *tests = tcase_create("long_csv");
    tcase_add_test(tests, holds_the_format_and_replaces_no_file);
    tcase_add_test(tests, standard_output_gets_the_same_text);
    tcase_add_test(tests, awkward_names_survive_a_round_trip);
    tcase_add_loop_test(tests, a_full_disk_leaves_whole_moments, 0, 2);
    tcase_add_test(tests, a_full_device_is_an_error);
    tcase_add_test(tests, a_closed_pipe_is_no_error_and_is_noticed_while_idle);
    tcase_add_test(tests, a_slow_reader_sees_only_whole_lines_and_misses_none);
    return suite_in_folders("long_csv", tests);
}
