/* The members of a run share one file, and each reads as if it had its own. */
#include "recording/format.h"
#include "recording/story.h"
#include "target/target.h"

#include <stdlib.h>

enum { MEMBERS = 3, FIRST_PID = 100 };

static struct snapshot written, got;
static struct error error;

static void snapshot_of(int member, int moment)
{
    story_snapshot(&written, moment);
    written.pid = FIRST_PID + member;
    written.site_usage_count = 0;
}

/* The members take turns, and the second has the highest peak. */
static void record_run(const char *path)
{
    struct recording_writer *writer = recording_writer_open(path, &error);
    assert_ok(writer, error);
    struct recorded_member members[MEMBERS] = {
        {.peaks.likely_rss = 5}, {.peaks.likely_rss = 9}, {.peaks.likely_rss = 7}};
    struct recorder *recorders[MEMBERS];
    for (int i = 0; i < MEMBERS; i++)
        recorders[i] = recorder_open_member(writer, &members[i]);
    for (int turn = 0; turn < MEMBERS * STORY_LENGTH; turn++) {
        snapshot_of(turn % MEMBERS, turn / MEMBERS);
        assert_ok(recorder_add_snapshot(recorders[turn % MEMBERS], &written, NULL, &error), error);
    }
    for (int i = 0; i < MEMBERS; i++)
        assert_ok(recorder_close(recorders[i], true, &error), error);
    assert_ok(recorder_end_run(writer, &(struct omissions){0}, &error) && recording_writer_close(writer, &error),
              error);
}

static struct source *open_member(const char *path, const char *glob)
{
    return target_open_with(path, &(struct source_options){.process = glob}, &error);
}

START_TEST(each_member_gives_back_its_own_snapshots)
{
    record_run("a.llm");
    for (int member = 0; member < MEMBERS; member++) {
        struct source *source = open_member("a.llm", text_format("%d", FIRST_PID + member).text);
        assert_ok(source, error);
        for (int moment = 0; moment < STORY_LENGTH; moment++) {
            read_snapshot(source, &got, moment == STORY_LENGTH - 1);
            snapshot_of(member, moment);
            assert_same_snapshot(&got, &written);
        }
        source_close(source);
    }
}
END_TEST

START_TEST(a_run_cut_anywhere_opens_on_its_highest_so_far_and_says_that_it_is_cut)
{
    size_t size;
    record_run("a.llm");
    const char *bytes = read_file("a.llm", &size);
    int32_t shown = 0;
    for (size_t cut = strlen(RECORDING_MAGIC); cut < size; cut++) {
        write_file("cut.llm", bytes, cut);
        struct source *source = open_member("cut.llm", NULL);
        if (!source) {
            ck_assert_int_eq(shown, 0);
            assert_says(error, "cut.llm ends before its first whole moment");
            continue;
        }
        assert_ok(source_now(source, &got, &error), error);
        ck_assert(got.pid >= shown && got.pid <= FIRST_PID + 1);
        ck_assert(strstr(got.warnings[got.warning_count - 1], "cut off"));
        shown = got.pid;
        source_close(source);
    }
    ck_assert_int_eq(shown, FIRST_PID + 1);
}
END_TEST

START_TEST(any_changed_byte_is_refused_by_some_member_with_its_place_in_the_file)
{
    size_t size;
    record_run("a.llm");
    char *bytes = read_file("a.llm", &size);
    for (size_t at = sizeof(struct recording_header); at < size; at += 7) {
        bytes[at] ^= 0x10;
        write_file("bad.llm", bytes, size);
        bytes[at] ^= 0x10;
        struct source *source;
        for (int member = 0; (source = open_member("bad.llm", text_format("%d", FIRST_PID + member).text)); member++)
            source_close(source);
        assert_says(error, "bad.llm is damaged at byte ");
        const size_t place = strtoul(strstr(error.text, "byte ") + strlen("byte "), NULL, 10);
        struct record_header header;
        memcpy(&header, bytes + place, sizeof header);
        ck_assert(place <= at && at < place + sizeof header + header.size);
    }
}
END_TEST

Suite *test_suite(void)
{
    TCase *tests = tcase_create("members");
    tcase_add_test(tests, each_member_gives_back_its_own_snapshots);
    tcase_add_test(tests, a_run_cut_anywhere_opens_on_its_highest_so_far_and_says_that_it_is_cut);
    tcase_add_test(tests, any_changed_byte_is_refused_by_some_member_with_its_place_in_the_file);
    return suite_in_folders("members", tests);
}
