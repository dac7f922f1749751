#include "base/text.h"
#include "csv/write/ue_csv.h"
#include "support/snapshots.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define DEFAULT_FILE "out/LLM" STAMP
#define PLATFORM_FILE "out/LLMPlatform" STAMP

static struct snapshot snapshot;
static struct error error;

static struct ue_csv *open_csv(const char *folder)
{
    struct ue_csv *csv = ue_csv_open(folder, &error);
    assert_ok(csv, error);
    return csv;
}

/* Tag N holds N + 1 MiB. */
static bool write_tags(struct ue_csv *csv, int count)
{
    begin_snapshot(&snapshot, STORY_START);
    for (int tag = 0; tag < count; tag++) {
        char name[32];
        snprintf(name, sizeof name, "Tag%d", tag);
        add_row(&snapshot, GROUP_DEFAULT, name, (tag + 1) * MIB);
    }
    add_row(&snapshot, GROUP_PLATFORM, "FMalloc", MIB);
    return ue_csv_write(csv, &snapshot, &error);
}

static void write_and_close(const char *folder)
{
    struct ue_csv *csv = open_csv(folder);
    assert_ok(ue_csv_write(csv, &snapshot, &error), error);
    assert_ok(ue_csv_close(csv, &error), error);
}

/* Checks a file in which row R was written with first + R * step tags. Before it is closed a row may be short. */
static void assert_growing_tags(const struct csv_cells *table, int first, int step)
{
    for (size_t line = 0; line < table->line_count; line++) {
        const size_t columns = table_width(table, line) - 1, tags = first + (line - 1) * step;
        if (columns >= table_width(table, 0) || (line > 0 && columns < tags) || *table_cell(table, line, columns))
            ck_abort_msg("line %zu has %zu columns", line, columns);
        for (size_t column = 0; column < columns; column++) {
            char expected[32];
            if (line == 0)
                snprintf(expected, sizeof expected, "Tag%zu", column);
            else
                snprintf(expected, sizeof expected, "%zu.00", column < tags ? column + 1 : 0);
            if (strcmp(table_cell(table, line, column), expected) != 0)
                ck_abort_msg("line %zu has '%s' for '%s'", line, table_cell(table, line, column), expected);
        }
    }
}

START_TEST(holds_the_format)
{
    struct ue_csv *csv = open_csv("out");
    for (int i = 0; i < STORY_LENGTH; i++) {
        story_snapshot(&snapshot, i);
        assert_ok(ue_csv_write(csv, &snapshot, &error), error);
    }
    assert_ok(ue_csv_close(csv, &error), error);
    ck_assert_str_eq(list_folder("out"), "LLMAssets" STAMP " LLMPlatform" STAMP " LLM" STAMP " ");
    ck_assert_str_eq(read_file(DEFAULT_FILE, NULL), read_file(fixture("ue-default.csv"), NULL));
    ck_assert_str_eq(read_file(PLATFORM_FILE, NULL), read_file(fixture("ue-platform.csv"), NULL));
    ck_assert_str_eq(read_file("out/LLMAssets" STAMP, NULL), read_file(fixture("ue-assets.csv"), NULL));
}
END_TEST

START_TEST(figures_round_as_printf_does_with_no_negative_zero)
{
    const int64_t bytes[] = {0, -1, 5242, 5243, -5243, MIB / 8, 3 * MIB / 8, MIB - 1, INT64_MAX, -INT64_MAX};
    begin_snapshot(&snapshot, STORY_START);
    for (size_t i = 0; i < COUNT_OF(bytes); i++)
        add_row(&snapshot, GROUP_DEFAULT, format("%zu", i), bytes[i]);
    write_and_close("out");
    ck_assert_str_eq(read_file(DEFAULT_FILE, NULL),
                     "0,1,2,3,4,5,6,7,8,9,\n"
                     "0.00,0.00,0.00,0.01,-0.01,0.12,0.38,1.00,8796093022208.00,-8796093022208.00,\n");
}
END_TEST

START_TEST(a_late_column_is_empty_where_its_group_was_unavailable)
{
    struct ue_csv *csv = open_csv("out");
    const char *const assets[] = {"A", NULL, "B"};
    for (size_t i = 0; i < COUNT_OF(assets); i++) {
        story_snapshot(&snapshot, 0);
        if (assets[i])
            add_row(&snapshot, GROUP_ASSET_CLASSES, assets[i], MIB);
        assert_ok(ue_csv_write(csv, &snapshot, &error), error);
    }
    assert_ok(ue_csv_close(csv, &error), error);
    ck_assert_str_eq(read_file("out/LLMAssetClasses" STAMP, NULL), "A,B,\n1.00,0.00,\n,,\n0.00,1.00,\n");
}
END_TEST

START_TEST(awkward_names_survive_a_split_at_commas)
{
    begin_snapshot(&snapshot, STORY_START);
    for (int i = 0; awkward_names[i]; i++)
        add_row(&snapshot, GROUP_DEFAULT, safe(awkward_names[i]), MIB);
    write_and_close("out");
    assert_rectangular(read_table(DEFAULT_FILE));

    char *rest = read_file(DEFAULT_FILE, NULL);
    for (int i = 0; awkward_names[i]; i++) {
        char *cell = strsep(&rest, ",");
        ck_assert_msg(!strpbrk(cell, "\";\t\r\n\033") && !strchr("=+-@ ", *cell) && cell[strlen(cell) - 1] != ' ',
                      "unsafe: '%s'", cell);
        text_unescape(cell);
        ck_assert_str_eq(cell, awkward_names[i]);
    }
}
END_TEST

START_TEST(three_thousand_late_tags_give_a_rectangular_file)
{
    struct ue_csv *csv = open_csv("out");
    for (int tags = 1; tags <= 3001; tags += 10)
        assert_ok(write_tags(csv, tags), error);
    assert_growing_tags(read_table(DEFAULT_FILE), 1, 10);
    assert_ok(ue_csv_close(csv, &error), error);

    const struct csv_cells *table = read_table(DEFAULT_FILE);
    ck_assert_uint_eq(table->line_count, 1 + 301);
    ck_assert_uint_eq(table_width(table, 0), 3001 + 1);
    assert_rectangular(table);
    assert_growing_tags(table, 1, 10);
    ck_assert_ptr_null(strchr(read_file(DEFAULT_FILE, NULL), ' '));
    ck_assert_str_eq(list_folder("out"), "LLMPlatform" STAMP " LLM" STAMP " ");
}
END_TEST

START_TEST(a_small_file_is_rectangular_before_it_is_closed)
{
    struct ue_csv *csv = open_csv("out");
    assert_ok(write_tags(csv, 1) && write_tags(csv, 2), error);
    ck_assert_str_eq(read_file(DEFAULT_FILE, NULL), "Tag0,Tag1,\n1.00,0.00,\n1.00,2.00,\n");
    assert_ok(ue_csv_close(csv, &error), error);
}
END_TEST

START_TEST(a_big_file_is_not_copied_for_each_new_column)
{
    /* The closed file has 14 MB, and a copy for each of its rows would write 100. */
    leave_disk_space(64 * MIB);
    struct ue_csv *csv = open_csv("out");
    for (int tags = 5000; tags <= 100000; tags += 5000)
        assert_ok(write_tags(csv, tags), error);
    assert_ok(ue_csv_close(csv, &error), error);
    const struct csv_cells *table = read_table(DEFAULT_FILE);
    ck_assert_uint_eq(table_width(table, 0), 100000 + 1);
    assert_rectangular(table);
    assert_growing_tags(table, 5000, 5000);
}
END_TEST

START_TEST(a_taken_name_moves_the_whole_family_by_a_second)
{
    ck_assert_int_eq(mkdir("out", 0777), 0);
    write_file(PLATFORM_FILE, "mine", 4);
    story_snapshot(&snapshot, 0);
    write_and_close("out");
    write_and_close("out");
    ck_assert_str_eq(read_file(PLATFORM_FILE, NULL), "mine");
    ck_assert_str_eq(list_folder("out"), "LLMPlatform" STAMP " LLMPlatform_Pid4121_2026.12.25-08.00.01.csv "
                                         "LLMPlatform_Pid4121_2026.12.25-08.00.02.csv "
                                         "LLM_Pid4121_2026.12.25-08.00.01.csv LLM_Pid4121_2026.12.25-08.00.02.csv ");
}
END_TEST

START_TEST(the_name_has_local_time_and_the_folder_outlasts_chdir)
{
    setenv("TZ", "JST-9", 1);
    tzset();
    struct ue_csv *csv = open_csv(CSV_DEFAULT_FOLDER);
    ck_assert_int_eq(chdir("Saved"), 0);
    assert_ok(write_tags(csv, 1) && ue_csv_close(csv, &error), error);
    ck_assert_str_eq(read_file("Profiling/LLM/LLM_Pid4121_2026.12.25-17.00.00.csv", NULL), "Tag0,\n1.00,\n");
}
END_TEST

START_TEST(a_file_in_place_of_the_folder_is_refused_at_once)
{
    write_file("out", "", 0);
    ck_assert_ptr_null(ue_csv_open("out/deeper", &error));
    assert_says(error, "'out/deeper': Not a directory");
}
END_TEST

START_TEST(a_file_that_another_program_changed_is_left_alone)
{
    struct ue_csv *csv = open_csv("out");
    assert_ok(write_tags(csv, 1), error);
    write_file(DEFAULT_FILE, "edited\n", 7);
    ck_assert(!write_tags(csv, 1) && !write_tags(csv, 2));
    assert_says(error, "another program has moved or changed it");
    assert_ok(ue_csv_close(csv, &error), error);
    ck_assert_str_eq(read_file(DEFAULT_FILE, NULL), "edited\n");
}
END_TEST

START_TEST(a_full_disk_leaves_whole_rows_of_the_same_moments)
{
    for (size_t space = 0; space < 60; space++) {
        const char *folder = format("out%zu", space);
        struct ue_csv *csv = open_csv(folder);
        assert_ok(write_tags(csv, 1), error);
        leave_disk_space(space);
        int rows = 1;
        while (write_tags(csv, rows + 1))
            rows++;
        assert_says(error, "No space left on device; free some space");
        leave_disk_space(SIZE_MAX);
        assert_ok(write_tags(csv, ++rows) && ue_csv_close(csv, &error), error);

        const struct csv_cells *table = read_table(format("%s/LLM" STAMP, folder));
        assert_rectangular(table);
        assert_growing_tags(table, 1, 1);
        ck_assert_uint_eq(table->line_count, 1 + rows);
        ck_assert_uint_eq(read_table(format("%s/LLMPlatform" STAMP, folder))->line_count, 1 + rows);
        ck_assert_str_eq(list_folder(folder), "LLMPlatform" STAMP " LLM" STAMP " ");
    }
}
END_TEST

START_TEST(a_limit_on_file_size_raises_no_signal)
{
    struct ue_csv *csv = open_csv("out");
    limit_file_size(24);
    while (write_tags(csv, 1)) {
    }
    limit_file_size(SIZE_MAX);
    assert_says(error, "ulimit -f");
    assert_ok(ue_csv_close(csv, &error), error);
    ck_assert_str_eq(read_file(DEFAULT_FILE, NULL), "Tag0,\n1.00,\n1.00,\n");
    ck_assert_str_eq(read_file(PLATFORM_FILE, NULL), "FMalloc,\n1.00,\n1.00,\n");
}
END_TEST

START_TEST(a_big_file_that_cannot_be_evened_out_stays_valid_and_says_so)
{
    struct ue_csv *csv = open_csv("out");
    for (int tags = 30000; tags < 30012; tags++)
        assert_ok(write_tags(csv, tags), error);
    leave_disk_space(MIB);
    ck_assert(!ue_csv_close(csv, &error));
    assert_says(error, "no row is lost");
    const struct csv_cells *table = read_table(DEFAULT_FILE);
    ck_assert_uint_eq(table->line_count, 1 + 12);
    assert_growing_tags(table, 30000, 1);
    ck_assert_str_eq(list_folder("out"), "LLMPlatform" STAMP " LLM" STAMP " ");
}
END_TEST

/* Each round kills the writer later, from the small file's rewrites to the big one's growing header. It is stopped
 * first, since the kernel may cut a write of several pages short for a fatal signal, which no program can prevent. */
START_TEST(a_killed_writer_leaves_a_valid_file)
{
    const int rows = 1 + 12 * _i;
    int progress[2];
    ck_assert_int_eq(pipe(progress), 0);
    struct ue_csv *csv = open_csv("out");
    const pid_t writer = fork();
    if (writer == 0) {
        for (int row = 0; row < 400 && write_tags(csv, 1 + 40 * row); row++)
            if (write(progress[1], "", 1) != 1)
                break;
        _exit(0);
    }
    close(progress[1]);
    for (int row = 0; row < rows; row++)
        ck_assert_int_eq(read(progress[0], &(char){0}, 1), 1);
    kill(writer, SIGSTOP);
    ck_assert_int_eq(waitid(P_PID, writer, &(siginfo_t){0}, WSTOPPED | WEXITED | WNOWAIT), 0);
    kill(writer, SIGKILL);
    ck_assert_int_eq(waitpid(writer, NULL, 0), writer);

    const struct csv_cells *table = read_table(DEFAULT_FILE);
    ck_assert_uint_gt(table->line_count, rows);
    assert_growing_tags(table, 1, 40);
    assert_rectangular(read_table(PLATFORM_FILE));
    ue_csv_close(csv, &error);
}
END_TEST

Suite *test_suite(void)
{
    TCase *tests = tcase_create("ue_csv");
    tcase_add_test(tests, holds_the_format);
    tcase_add_test(tests, figures_round_as_printf_does_with_no_negative_zero);
    tcase_add_test(tests, a_late_column_is_empty_where_its_group_was_unavailable);
    tcase_add_test(tests, awkward_names_survive_a_split_at_commas);
    tcase_add_test(tests, three_thousand_late_tags_give_a_rectangular_file);
    tcase_add_test(tests, a_small_file_is_rectangular_before_it_is_closed);
    tcase_add_test(tests, a_big_file_is_not_copied_for_each_new_column);
    tcase_add_test(tests, a_taken_name_moves_the_whole_family_by_a_second);
    tcase_add_test(tests, the_name_has_local_time_and_the_folder_outlasts_chdir);
    tcase_add_test(tests, a_file_in_place_of_the_folder_is_refused_at_once);
    tcase_add_test(tests, a_file_that_another_program_changed_is_left_alone);
    tcase_add_test(tests, a_full_disk_leaves_whole_rows_of_the_same_moments);
    tcase_add_test(tests, a_limit_on_file_size_raises_no_signal);
    tcase_add_test(tests, a_big_file_that_cannot_be_evened_out_stays_valid_and_says_so);
    tcase_add_loop_test(tests, a_killed_writer_leaves_a_valid_file, 0, 10);
    return suite_in_folders("ue_csv", tests);
}
