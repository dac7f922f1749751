#include "budget/capture_summary.h"
#include "recording/format.h"
#include "recording/write/recorder.h"
#include "support/snapshots.h"
#include "target/target.h"

#include <unistd.h>

static const struct mark story_mark = {STORY_START + 2 * SECOND, "level loaded"};
static struct snapshot written, got;
static struct error error;

static struct recorder *open_recorder(const char *path)
{
    struct recorder *recorder = recorder_open(path, &error);
    assert_ok(recorder, error);
    return recorder;
}

static struct source *open_source(const char *path)
{
    struct source *source = target_open(path, &error);
    assert_ok(source, error);
    return source;
}

/* Gives the file's size after each moment. */
static void record_story(const char *path, size_t ends[STORY_LENGTH])
{
    struct recorder *recorder = open_recorder(path);
    for (int i = 0; i < STORY_LENGTH; i++) {
        story_moment(&written, i);
        assert_ok(i != 1 || recorder_add_mark(recorder, &story_mark, &error), error);
        assert_ok(recorder_add_snapshot(recorder, &written, &story_code, &error), error);
        read_file(path, ends ? &ends[i] : NULL);
    }
    assert_ok(recorder_close(recorder, true, &error), error);
}

static bool same_row(const struct row *a, const struct row *b)
{
    return same_text(a->name, b->name) && same_text(a->summary, b->summary) && a->bytes == b->bytes &&
           a->peak == b->peak && a->blocks == b->blocks && a->reserved == b->reserved && a->parent == b->parent &&
           a->kind == b->kind && a->estimate == b->estimate && a->allocated == b->allocated && a->error == b->error;
}

static void assert_got_written(void)
{
    ck_assert(got.pid == written.pid && got.state == written.state && got.started == written.started);
    ck_assert(same_text(got.program, written.program) && same_text(got.allocator, written.allocator));
    ck_assert(got.time == written.time && got.measured == written.measured && got.frames == written.frames);
    ck_assert(got.ends_frame == written.ends_frame);
    ck_assert(same_text(got.stacks_tag, written.stacks_tag));
    assert_same_charges(&got, &written);
    ck_assert(got.loss_count == written.loss_count && got.warning_count == written.warning_count);
    for (size_t i = 0; i < got.loss_count; i++)
        ck_assert(same_text(got.losses[i].name, written.losses[i].name) &&
                  got.losses[i].count == written.losses[i].count);
    for (size_t i = 0; i < got.warning_count; i++)
        ck_assert_str_eq(got.warnings[i], written.warnings[i]);
    for (enum group_id id = 0; id < GROUP_COUNT; id++) {
        if (group_heap_set(id) == GROUP_FUNCTIONS) /* derived on opening */
            continue;
        ck_assert(got.groups[id].on == written.groups[id].on && got.groups[id].count == written.groups[id].count);
        for (size_t i = 0; i < got.groups[id].count; i++)
            if (!same_row(&got.groups[id].rows[i], &written.groups[id].rows[i]))
                ck_abort_msg("row '%s' differs", written.groups[id].rows[i].name);
    }
}

/* The past, and after it the last moment. */
static void read_snapshot(struct source *source, bool last)
{
    ck_assert_int_eq(source_next_past(source, &got, &error), last ? READ_END : READ_OK);
    assert_ok(!last || source_now(source, &got, &error), error);
}

static void assert_story_and_close(struct source *source)
{
    for (int i = 0; i < STORY_LENGTH; i++) {
        story_moment(&written, i);
        read_snapshot(source, i == STORY_LENGTH - 1);
        assert_got_written();
    }
    size_t count;
    const struct mark *marks = source_marks(source, &count);
    ck_assert(count == 1 && marks[0].time == story_mark.time && same_text(marks[0].name, story_mark.name));
    source_close(source);
}

START_TEST(a_version_1_file_still_opens)
{
    assert_story_and_close(open_source(fixture("version1.llm")));
}
END_TEST

START_TEST(the_writer_still_gives_version_1)
{
    size_t size, expected_size;
    record_story("a.llm", NULL);
    const char *bytes = read_file("a.llm", &size), *expected = read_file(fixture("version1.llm"), &expected_size);
    ck_assert_uint_eq(size, expected_size);
    ck_assert_mem_eq(bytes, expected, size);
}
END_TEST

static int64_t random_value(uint64_t *seed)
{
    const int64_t values[] = {0, 0, 4096, 4096, -1, UNAVAILABLE, INT64_MAX, (int64_t)next_random(seed)};
    return values[next_random(seed) % COUNT_OF(values)];
}

static void add_random_rows(enum group_id id, uint64_t *seed)
{
    const size_t shift = next_random(seed) % 3 == 0 ? next_random(seed) % 12 : 0, gaps = next_random(seed) % 2;
    written.groups[id].on = true;
    for (size_t i = 0; i < 12; i++) {
        if (gaps && next_random(seed) % 3 == 0)
            continue;
        const size_t count = written.groups[id].count;
        const uint32_t parent = count > 0 && gaps && next_random(seed) % 2 ? next_random(seed) % count : NO_PARENT;
        const char *name = safe(awkward_names[(i + shift) % 12]);
        if (parent != NO_PARENT)
            name = format("%s/%s", written.groups[id].rows[parent].name, name);
        struct row *row = add_row(&written, id, name, random_value(seed));
        row->parent = parent;
        row->peak = random_value(seed);
        row->blocks = random_value(seed);
        row->reserved = random_value(seed);
        row->allocated = random_value(seed);
        row->error = random_value(seed);
        row->kind = next_random(seed) % 4;
        row->estimate = next_random(seed) % 2;
        row->summary = next_random(seed) % 2 ? safe(awkward_names[next_random(seed) % 18]) : NULL;
    }
}

static void random_snapshot(uint64_t *seed)
{
    begin_moment(&written, random_value(seed));
    written.measured = random_value(seed);
    written.staleness_applied = true;
    written.frames = random_value(seed);
    written.ends_frame = next_random(seed) % 2;
    if (next_random(seed) % 2) {
        written.pid = (int32_t)next_random(seed);
        written.state = next_random(seed) % 3;
        written.started = random_value(seed);
        written.stacks_tag = safe(awkward_names[next_random(seed) % 18]);
        written.program = safe(awkward_names[next_random(seed) % 18]);
        for (size_t left = next_random(seed) % (SNAPSHOT_MAX_LOSSES + 1); left > 0; left--) {
            written.losses[written.loss_count++] = (struct loss){format("Loss%zu", left), random_value(seed)};
            snapshot_warn(&written, "%s", safe(awkward_names[left % 18]));
        }
    }
    for (enum group_id id = 0; id < GROUP_COUNT; id++) {
        written.groups[id].on = next_random(seed) % 2;
        if (next_random(seed) % 4)
            add_random_rows(id, seed);
    }
}

START_TEST(everything_in_a_snapshot_survives)
{
    enum { SNAPSHOTS = 40 };
    uint64_t seed = _i;
    struct recorder *recorder = open_recorder("a.llm");
    for (int i = 0; i < SNAPSHOTS; i++) {
        random_snapshot(&seed);
        assert_ok(recorder_add_snapshot(recorder, &written, NULL, &error), error);
    }
    assert_ok(recorder_close(recorder, true, &error), error);

    seed = _i;
    struct source *source = open_source("a.llm");
    for (int i = 0; i < SNAPSHOTS; i++) {
        random_snapshot(&seed);
        read_snapshot(source, i == SNAPSHOTS - 1);
        assert_got_written();
    }
    source_close(source);
}
END_TEST

/* While a rows version lasts, the summary knows a row by its place. Each tag holds its letter's code plus the moment's
 * number.
 */
START_TEST(rows_that_change_places_keep_their_own_values)
{
    static const char *const orders[] = {"ABC", "ABC", "CAB", "CAB", "CBA"};
    struct recorder *recorder = open_recorder("a.llm");
    for (int i = 0; i < (int)COUNT_OF(orders); i++) {
        begin_moment(&written, STORY_START + i * SECOND);
        for (const char *tag = orders[i]; *tag; tag++)
            add_row(&written, GROUP_DEFAULT, format("%c", *tag), *tag + i);
        assert_ok(recorder_add_snapshot(recorder, &written, NULL, &error), error);
    }
    assert_ok(recorder_close(recorder, true, &error), error);

    struct source *source = open_source("a.llm");
    struct capture_summary summary = {0};
    uint64_t rows_version = 0;
    for (int i = 0; i < (int)COUNT_OF(orders); i++) {
        read_snapshot(source, i + 1 == COUNT_OF(orders));
        capture_summary_add(&summary, &got);
        for (const char *tag = orders[i]; *tag; tag++)
            ck_assert_int_eq(capture_summary_find(&summary, GROUP_DEFAULT, format("%c", *tag))->last, *tag + i);
        ck_assert_int_eq(got.groups[GROUP_DEFAULT].rows_version == rows_version,
                         i > 0 && same_text(orders[i], orders[i - 1]));
        rows_version = got.groups[GROUP_DEFAULT].rows_version;
    }
    capture_summary_free(&summary);
    source_close(source);
}
END_TEST

START_TEST(only_what_changes_takes_room)
{
    enum { SNAPSHOTS = 1000, TAGS = 500 };
    struct recorder *recorder = open_recorder("a.llm");
    begin_moment(&written, STORY_START);
    for (int tag = 0; tag < TAGS; tag++)
        add_row(&written, GROUP_DEFAULT, format("World/Streaming/Cell%d", tag), MIB);
    for (int i = 0; i < SNAPSHOTS; i++) {
        written.time += 5 * SECOND;
        written.groups[GROUP_DEFAULT].rows[i % TAGS].bytes += 1000;
        assert_ok(recorder_add_snapshot(recorder, &written, NULL, &error), error);
    }
    assert_ok(recorder_close(recorder, true, &error), error);
    size_t size;
    read_file("a.llm", &size);
    ck_assert_uint_lt(size, 64 * TAGS + 64 * SNAPSHOTS);
}
END_TEST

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
            read_snapshot(source, i == whole - 1);
        ck_assert(got.warning_count > 0 && strstr(got.warnings[--got.warning_count], "cut off"));
        story_moment(&written, (int)whole - 1);
        assert_got_written();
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
    write_file("new.llm", "LLMREC\r\n\2\0\0\0", 12);
    ck_assert_ptr_null(target_open("new.llm", &error));
    assert_says(error, "version 2, and this llmtop reads up to version 1; use a newer llmtop");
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
        if (row->kind > ROW_INFO || strpbrk(row->name, "\033\n\xff") ||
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
    read_snapshot(source, true);
    ck_assert(got.time == 7 && got.warning_count == 0);
    ck_assert_int_eq(snapshot_bytes(&got, GROUP_DEFAULT, "\\x1b\\x2c\\\\xff\\n"), 42);
    source_close(source);
}
END_TEST

START_TEST(the_longest_mark_and_a_repeated_name_are_kept)
{
    struct mark mark = {0};
    snprintf(mark.name, sizeof mark.name, "%251s\\x01", "long");
    begin_moment(&written, STORY_START);
    add_row(&written, GROUP_DEFAULT, "Twin", 1);
    add_row(&written, GROUP_DEFAULT, "Twin", 2);
    struct recorder *recorder = open_recorder("a.llm");
    assert_ok(recorder_add_mark(recorder, &mark, &error) && recorder_add_snapshot(recorder, &written, NULL, &error) &&
                  recorder_close(recorder, true, &error),
              error);
    struct source *source = open_source("a.llm");
    read_snapshot(source, true);
    ck_assert_str_eq(source_marks(source, &(size_t){0})->name, mark.name);
    ck_assert(snapshot_bytes(&got, GROUP_DEFAULT, "Twin") == 1 && snapshot_bytes(&got, GROUP_DEFAULT, "Twin (1)") == 2);
    source_close(source);
}
END_TEST

START_TEST(a_full_disk_leaves_a_recording_that_opens)
{
    struct recorder *recorder = open_recorder("a.llm");
    story_moment(&written, 0);
    assert_ok(recorder_add_snapshot(recorder, &written, NULL, &error), error);
    leave_disk_space(30);
    story_moment(&written, 1);
    ck_assert(!recorder_add_snapshot(recorder, &written, NULL, &error));
    assert_says(error, "cannot write a.llm: No space left on device");
    assert_ok(recorder_close(recorder, false, &error), error);
    struct source *source = open_source("a.llm");
    read_snapshot(source, true);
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
    assert_ok(recorder_check("new.llm", &error) && recorder_check("old.llm", &error) &&
                  recorder_check("empty.llm", &error),
              error);
    ck_assert(!recorder_check("notes.txt", &error));
    assert_says(error, "is not a recording");
    ck_assert(!recorder_check("no/such.llm", &error));
    assert_says(error, "No such file");
    ck_assert_str_eq(list_folder("."), "empty.llm notes.txt old.llm ");
    assert_story_and_close(open_source("old.llm"));

    struct recorder *busy = open_recorder("empty.llm");
    ck_assert(!recorder_check("empty.llm", &error));
    assert_says(error, "another llmtop is recording");
    assert_ok(recorder_close(busy, true, &error), error);
}
END_TEST

START_TEST(a_reader_keeps_a_recording_that_is_replaced)
{
    record_story("a.llm", NULL);
    struct source *source = open_source("a.llm");
    read_snapshot(source, false);
    assert_ok(recorder_close(open_recorder("a.llm"), true, &error), error);
    struct source *duplicate = source_duplicate(source, &error);
    assert_ok(duplicate, error);
    source_close(source);
    assert_story_and_close(duplicate);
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
    TCase *tests = tcase_create("recording");
    tcase_add_test(tests, a_version_1_file_still_opens);
    tcase_add_test(tests, the_writer_still_gives_version_1);
    tcase_add_loop_test(tests, everything_in_a_snapshot_survives, 0, 10);
    tcase_add_test(tests, rows_that_change_places_keep_their_own_values);
    tcase_add_test(tests, only_what_changes_takes_room);
    tcase_add_test(tests, a_file_cut_anywhere_opens_up_to_its_last_whole_snapshot);
    tcase_add_test(tests, zeros_left_by_a_loss_of_power_count_as_a_cut);
    tcase_add_test(tests, any_changed_byte_is_refused);
    tcase_add_test(tests, a_newer_version_is_refused);
    tcase_add_test(tests, nonsense_with_good_checksums_is_refused_or_harmless);
    tcase_add_test(tests, what_a_later_release_adds_is_skipped_and_text_is_made_safe);
    tcase_add_test(tests, the_longest_mark_and_a_repeated_name_are_kept);
    tcase_add_test(tests, a_full_disk_leaves_a_recording_that_opens);
    tcase_add_test(tests, only_an_empty_file_or_an_idle_recording_is_replaced);
    tcase_add_test(tests, a_path_can_be_checked_beforehand_and_is_left_as_it_was);
    tcase_add_test(tests, a_reader_keeps_a_recording_that_is_replaced);
    tcase_add_test(tests, a_file_emptied_while_open_is_an_error);
    return suite_in_folders("recording", tests);
}
