/* What is written to a recording is read back the same, and takes little room. */
#include "budget/capture_summary.h"
#include "recording/story.h"

static struct snapshot written, got;
static struct error error;

START_TEST(a_version_1_file_still_opens)
{
    assert_story_and_close(open_source(fixture("version1.llm")));
}
END_TEST

START_TEST(a_version_1_file_gives_its_highest_sample_for_the_peak)
{
    struct source *source = open_source(fixture("version1.llm"));
    assert_ok(source_peak(source, &got, &error) == READ_OK, error);
    ck_assert(got.is_peak && got.state == PROCESS_EXITED);
    ck_assert_int_eq(snapshot_bytes(&got, GROUP_DEFAULT, "Heap"), 3 * MIB);
    ck_assert_ptr_nonnull(strstr(got.warnings[got.warning_count - 1], "highest sample"));
    source_close(source);
}
END_TEST

/* The story's last snapshot, with the fields that version 2 has added. As the peak it is earlier and larger. */
static void version_2_snapshot(bool is_peak)
{
    story_snapshot(&written, STORY_LENGTH - 1);
    written.time -= is_peak ? SECOND : 0;
    written.has_allocations = written.has_resident = true;
    written.resident_error = 8192;
    struct group *heap = &written.groups[GROUP_DEFAULT];
    for (size_t i = 0; i < heap->count; i++) {
        struct row *row = &heap->rows[i];
        row->bytes += is_peak ? 50 * MIB : 0;
        row->resident = row->bytes + (int64_t)i - 2;
        row->allocations = 1000 * (int64_t)i;
        row->peak_bound = 99 * MIB;
    }
    for (size_t i = 0; i < written.site_usage_count; i++) {
        struct site_usage *usage = &written.site_usages[i];
        usage->allocations = 7;
        usage->untouched = 4096;
        usage->function_gauge = (uint32_t)i + 2;
        usage->function_peak = 60 * MIB;
    }
}

START_TEST(a_version_2_file_still_opens)
{
    struct source *source = open_source(fixture("version2.llm"));
    assert_ok(source_peak(source, &got, &error) == READ_OK, error);
    version_2_snapshot(true);
    assert_same_snapshot(&got, &written);
    read_snapshot(source, &got, true);
    version_2_snapshot(false);
    assert_same_snapshot(&got, &written);
    source_close(source);
}
END_TEST

START_TEST(the_writer_still_gives_version_2)
{
    size_t size, expected_size;
    struct recorder *recorder = open_recorder("a.llm");
    version_2_snapshot(false);
    assert_ok(recorder_add_snapshot(recorder, &written, &story_code, &error), error);
    version_2_snapshot(true);
    assert_ok(recorder_add_peak(recorder, &written, &story_code, &error), error);
    assert_ok(recorder_close(recorder, true, &error), error);
    const char *bytes = read_file("a.llm", &size), *expected = read_file(fixture("version2.llm"), &expected_size);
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
    begin_snapshot(&written, random_value(seed));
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
        read_snapshot(source, &got, i == SNAPSHOTS - 1);
        assert_same_snapshot(&got, &written);
    }
    source_close(source);
}
END_TEST

/* While a rows version lasts, the summary knows a row by its place. Each tag holds its letter's code plus the
 * snapshot's number. */
START_TEST(rows_that_change_places_keep_their_own_values)
{
    static const char *const orders[] = {"ABC", "ABC", "CAB", "CAB", "CBA"};
    struct recorder *recorder = open_recorder("a.llm");
    for (int i = 0; i < (int)COUNT_OF(orders); i++) {
        begin_snapshot(&written, STORY_START + i * SECOND);
        for (const char *tag = orders[i]; *tag; tag++)
            add_row(&written, GROUP_DEFAULT, format("%c", *tag), *tag + i);
        assert_ok(recorder_add_snapshot(recorder, &written, NULL, &error), error);
    }
    assert_ok(recorder_close(recorder, true, &error), error);

    struct source *source = open_source("a.llm");
    struct capture_summary summary = {0};
    uint64_t rows_version = 0;
    for (int i = 0; i < (int)COUNT_OF(orders); i++) {
        read_snapshot(source, &got, i + 1 == COUNT_OF(orders));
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
    begin_snapshot(&written, STORY_START);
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

START_TEST(the_longest_mark_and_a_repeated_name_are_kept)
{
    struct mark mark = {0};
    snprintf(mark.name, sizeof mark.name, "%251s\\x01", "long");
    begin_snapshot(&written, STORY_START);
    add_row(&written, GROUP_DEFAULT, "Twin", 1);
    add_row(&written, GROUP_DEFAULT, "Twin", 2);
    struct recorder *recorder = open_recorder("a.llm");
    assert_ok(recorder_add_mark(recorder, &mark, &error) && recorder_add_snapshot(recorder, &written, NULL, &error) &&
                  recorder_close(recorder, true, &error),
              error);
    struct source *source = open_source("a.llm");
    read_snapshot(source, &got, true);
    ck_assert_str_eq(source_marks(source, &(size_t){0})->name, mark.name);
    ck_assert(snapshot_bytes(&got, GROUP_DEFAULT, "Twin") == 1 && snapshot_bytes(&got, GROUP_DEFAULT, "Twin (1)") == 2);
    source_close(source);
}
END_TEST

Suite *test_suite(void)
{
    TCase *tests = tcase_create("recording");
    tcase_add_test(tests, a_version_1_file_still_opens);
    tcase_add_test(tests, a_version_1_file_gives_its_highest_sample_for_the_peak);
    tcase_add_test(tests, a_version_2_file_still_opens);
    tcase_add_test(tests, the_writer_still_gives_version_2);
    tcase_add_loop_test(tests, everything_in_a_snapshot_survives, 0, 10);
    tcase_add_test(tests, rows_that_change_places_keep_their_own_values);
    tcase_add_test(tests, only_what_changes_takes_room);
    tcase_add_test(tests, the_longest_mark_and_a_repeated_name_are_kept);
    return suite_in_folders("recording", tests);
}
