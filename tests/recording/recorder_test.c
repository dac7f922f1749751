/* What the recorder does with the file at its path. */
#include "recording/story.h"

static struct snapshot written, got;
static struct error error;

START_TEST(a_full_disk_leaves_a_recording_that_opens)
{
    struct recorder *recorder = open_recorder("a.llm");
    story_snapshot(&written, 0);
    assert_ok(recorder_add_snapshot(recorder, &written, NULL, &error), error);
    leave_disk_space(30);
    story_snapshot(&written, 1);
    ck_assert(!recorder_add_snapshot(recorder, &written, NULL, &error));
    assert_says(error, "cannot write a.llm: No space left on device");
    assert_ok(recorder_close(recorder, false, &error), error);
    struct source *source = open_source("a.llm");
    read_snapshot(source, &got, true);
    ck_assert(got.time == STORY_START && got.warning_count == 1);
    source_close(source);
}
END_TEST

START_TEST(only_an_empty_file_or_an_idle_recording_is_replaced)
{
    write_file("notes.txt", "precious", 8);
    ck_assert_ptr_null(recorder_open("notes.txt", &error));
    assert_says(error, "notes.txt exists and is not a recording");
    ck_assert_str_eq(read_file("notes.txt", NULL), "precious");

    write_file("a.llm", "", 0);
    struct recorder *busy = open_recorder("a.llm");
    ck_assert_ptr_null(recorder_open("a.llm", &error));
    assert_says(error, "another llmtop is recording to a.llm");
    assert_ok(recorder_close(busy, true, &error), error);
    record_story("a.llm", NULL);
    assert_story_and_close(open_source("a.llm"));
}
END_TEST

START_TEST(a_path_can_be_checked_beforehand_and_is_left_as_it_was)
{
    record_story("old.llm", NULL);
    write_file("empty.llm", "", 0);
    write_file("notes.txt", "precious", 8);
    assert_ok(recording_writer_check("new.llm", &error) && recording_writer_check("old.llm", &error) &&
                  recording_writer_check("empty.llm", &error),
              error);
    ck_assert(!recording_writer_check("notes.txt", &error));
    assert_says(error, "is not a recording");
    ck_assert(!recording_writer_check("no/such.llm", &error));
    assert_says(error, "No such file");
    ck_assert_str_eq(list_folder("."), "empty.llm notes.txt old.llm ");
    assert_story_and_close(open_source("old.llm"));

    struct recorder *busy = open_recorder("empty.llm");
    ck_assert(!recording_writer_check("empty.llm", &error));
    assert_says(error, "another llmtop is recording");
    assert_ok(recorder_close(busy, true, &error), error);
}
END_TEST

START_TEST(a_reader_keeps_a_recording_that_is_replaced)
{
    record_story("a.llm", NULL);
    struct source *source = open_source("a.llm");
    read_snapshot(source, &got, false);
    assert_ok(recorder_close(open_recorder("a.llm"), true, &error), error);
    struct source *duplicate = source_duplicate(source, &error);
    assert_ok(duplicate, error);
    source_close(source);
    assert_story_and_close(duplicate);
}
END_TEST

Suite *test_suite(void)
{
    TCase *tests = tcase_create("recorder");
    tcase_add_test(tests, a_full_disk_leaves_a_recording_that_opens);
    tcase_add_test(tests, only_an_empty_file_or_an_idle_recording_is_replaced);
    tcase_add_test(tests, a_path_can_be_checked_beforehand_and_is_left_as_it_was);
    tcase_add_test(tests, a_reader_keeps_a_recording_that_is_replaced);
    return suite_in_folders("recorder", tests);
}
