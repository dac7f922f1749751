/* A recording that is cut, changed or from a later release is read as far as it is good, or refused. */
#include "recording/format.h"
#include "recording/story.h"
#include "target/target.h"

#include <unistd.h>

static struct snapshot written, got;
static struct error error;

START_TEST(a_file_cut_anywhere_opens_up_to_its_last_whole_snapshot)
{
    size_t ends[STORY_LENGTH], size;
    record_story("a.llm", ends);
    const char *bytes = read_file("a.llm", &size);
    for (size_t cut = strlen(RECORDING_MAGIC), whole = 0; cut < size; cut++) {
        whole += whole < STORY_LENGTH && cut == ends[whole];
        write_file("cut.llm", bytes, cut);
        if (whole == 0) {
            ck_assert_ptr_null(target_open("cut.llm", &error));
            assert_says(error, "cut.llm ends before its first whole moment");
            continue;
        }
        struct source *source = open_source("cut.llm");
        for (size_t i = 0; i < whole; i++)
            read_snapshot(source, &got, i == whole - 1);
        ck_assert(got.warning_count > 0 && strstr(got.warnings[--got.warning_count], "cut off"));
        story_snapshot(&written, (int)whole - 1);
        assert_same_snapshot(&got, &written);
        source_close(source);
    }
}
END_TEST

START_TEST(zeros_left_by_a_loss_of_power_count_as_a_cut)
{
    size_t ends[STORY_LENGTH];
    record_story("a.llm", ends);
    ck_assert(truncate("a.llm", ends[1]) == 0 && truncate("a.llm", 4096) == 0);
    struct source *source = open_source("a.llm");
    assert_ok(source_now(source, &got, &error), error);
    ck_assert_int_eq(got.frames, 300);
    source_close(source);
}
END_TEST

START_TEST(any_changed_byte_is_refused)
{
    size_t size;
    uint64_t seed = 1;
    char *bytes = read_file(fixture("version1.llm"), &size);
    for (size_t at = sizeof(struct recording_header); at < size; at++) {
        const char original = bytes[at];
        bytes[at] = (char)(original ^ (1 + next_random(&seed) % 255));
        write_file("bad.llm", bytes, size);
        ck_assert_ptr_null(target_open("bad.llm", &error));
        assert_says(error, "bad.llm is damaged at byte");
        bytes[at] = original;
    }
}
END_TEST

START_TEST(a_newer_version_is_refused)
{
    write_file("new.llm", "LLMREC\r\n\3\0\0\0", 12);
    ck_assert_ptr_null(target_open("new.llm", &error));
    assert_says(error, "version 3, and this llmtop reads up to version 2; use a newer llmtop");
}
END_TEST

static void mend_checksums(char *bytes, size_t size)
{
    struct record_header header;
    for (size_t at = sizeof(struct recording_header); at + sizeof header <= size; at += sizeof header + header.size) {
        memcpy(&header, bytes + at, sizeof header);
        if (header.size <= size - at - sizeof header)
            header.content_hash = hash_bytes(bytes + at + sizeof header, header.size);
        header.header_hash = record_header_hash(&header);
        memcpy(bytes + at, &header, sizeof header);
    }
}

static void assert_usable(const struct group *group)
{
    for (size_t i = 0; i < group->count; i++) {
        const struct row *row = &group->rows[i];
        if (row->kind > ROW_PART || strpbrk(row->name, "\033\n\xff") ||
            (row->parent != NO_PARENT &&
             (row->parent >= i || strstr(row->name, group->rows[row->parent].name) != row->name)))
            ck_abort_msg("row %zu breaks the rules of a snapshot", i);
    }
}

static void assert_usable_usages(const struct stack_table *code)
{
    for (const struct site_usage *usage = got.site_usages; usage < got.site_usages + got.site_usage_count; usage++) {
        const struct group *group = &got.groups[usage->kind == USAGE_MAPPING ? GROUP_PLATFORM : GROUP_DEFAULT];
        if (usage->row >= group->count || usage->site >= code->site_count || usage->stack >= code->stack_count ||
            code->sites[usage->site].module >= code->module_count ||
            code->stacks[usage->stack].first + code->stacks[usage->stack].depth > code->frame_count)
            ck_abort_msg("a usage names something that does not exist");
    }
}

START_TEST(nonsense_with_good_checksums_is_refused_or_harmless)
{
    uint64_t seed = 2;
    int opened = 0, refused = 0;
    for (int round = 0; round < 3000; round++) {
        size_t size;
        char *bytes = read_file(fixture("version1.llm"), &size);
        for (int left = 1 + round % 3; left > 0; left--)
            bytes[12 + next_random(&seed) % (size - 12)] = (char)(next_random(&seed) % (round % 2 ? 256 : 16));
        mend_checksums(bytes, size);
        write_file("bad.llm", bytes, size);
        struct source *source = target_open("bad.llm", &error);
        if (!source) {
            assert_says(error, "bad.llm");
            refused++;
            continue;
        }
        for (bool more = true; more;) {
            more = source_next_past(source, &got, &error) == READ_OK;
            assert_ok(more || source_now(source, &got, &error), error);
            for (size_t id = 0; id < GROUP_COUNT; id++)
                assert_usable(&got.groups[id]);
            assert_usable_usages(source_code(source));
        }
        source_close(source);
        opened++;
    }
    ck_assert(opened > 100 && refused > 100);
}
END_TEST

/* Put together from the description of the format. A small number N is the byte 2N. */
START_TEST(what_a_later_release_adds_is_skipped_and_text_is_made_safe)
{
#define FRAME(type, size) type "\0\0\0" size "\0\0\0........"
    /* clang-format off */
    char bytes[] = "LLMREC\r\n\1\0\0\0"
        FRAME("\x63", "\3") "new"
        FRAME("\1", "\x0f") "\x0e" "default" "\x0c" "Future"
        FRAME("\2", "\x24")
            "\x02\x0a" "\x0e\0\0\0\x7e"                                   /* time 7, and one more field */
            "\x7e\x04" "??"                                               /* an unknown section */
            "\x06\x06" "\x02??"                                           /* the group Future */
            "\x06\x24" "\0" "\x02\x12\033\\x2c\\\xff\\n" "\x02\0\x02" "\0\x02\x54" /* one row of 42 bytes */
        FRAME("\4", "\0");
    /* clang-format on */
    mend_checksums(bytes, sizeof bytes - 1);
    write_file("later.llm", bytes, sizeof bytes - 1);
    struct source *source = open_source("later.llm");
    read_snapshot(source, &got, true);
    ck_assert(got.time == 7 && got.warning_count == 0);
    ck_assert_int_eq(snapshot_bytes(&got, GROUP_DEFAULT, "\\x1b\\x2c\\\\xff\\n"), 42);
    source_close(source);
}
END_TEST

START_TEST(a_file_emptied_while_open_is_an_error)
{
    record_story("a.llm", NULL);
    struct source *source = open_source("a.llm");
    ck_assert_int_eq(truncate("a.llm", 20), 0);
    ck_assert_ptr_null(source_duplicate(source, &error));
    assert_says(error, "a.llm was changed while it was open");
    source_close(source);
}
END_TEST

Suite *test_suite(void)
{
    TCase *tests = tcase_create("damage");
    tcase_add_test(tests, a_file_cut_anywhere_opens_up_to_its_last_whole_snapshot);
    tcase_add_test(tests, zeros_left_by_a_loss_of_power_count_as_a_cut);
    tcase_add_test(tests, any_changed_byte_is_refused);
    tcase_add_test(tests, a_newer_version_is_refused);
    tcase_add_test(tests, nonsense_with_good_checksums_is_refused_or_harmless);
    tcase_add_test(tests, what_a_later_release_adds_is_skipped_and_text_is_made_safe);
    tcase_add_test(tests, a_file_emptied_while_open_is_an_error);
    return suite_in_folders("damage", tests);
}
