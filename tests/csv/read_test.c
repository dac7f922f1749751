/* What the CSV writers wrote, read back as a source. */
#include "base/mem.h"
#include "support/snapshots.h"

#include "csv/write/long_csv.h"
#include "csv/write/ue_csv.h"
#include "target/target.h"

#include <stdlib.h>
#include <unistd.h>

enum { MOMENTS = 12, ROUNDS = 40 };

static struct error error;

/* These could be taken for something that a person or the engine has put in a file. */
static const char *const misleading_names[] = {"Time", "total", "heap",  "name",  "bytes", "group",       "42",
                                               "0.50", "n/a",   "audio", "Frame", "sep=;", "OSAvailable", NULL};

static int64_t random_bytes(uint64_t *seed)
{
    const int64_t magnitude = (int64_t)(next_random(seed) >> (20 + next_random(seed) % 40));
    return next_random(seed) % 8 == 0 ? -magnitude : magnitude;
}

static void add_some(struct snapshot *snapshot, enum group_id group, const char *const *names, uint64_t *seed)
{
    for (; *names; names++) {
        if (next_random(seed) % 3 == 0 || (group == GROUP_PLATFORM && strcmp(*names, "OSAvailable") == 0))
            continue;
        struct row *row = add_row(snapshot, group, safe(*names), random_bytes(seed));
        row->peak = row->bytes + (int64_t)(next_random(seed) % 1000);
        row->blocks = (int64_t)(next_random(seed) % 1000);
    }
}

static void make_snapshot(struct snapshot *snapshot, int index, uint64_t *seed)
{
    static const enum group_id groups[] = {GROUP_DEFAULT, GROUP_PLATFORM, GROUP_ASSETS};
    begin_snapshot(snapshot, STORY_START + 5 * SECOND * index);
    add_row(snapshot, GROUP_DEFAULT, "Total", random_bytes(seed))->kind = ROW_TOTAL;
    add_row(snapshot, GROUP_DEFAULT, "Mappings", next_random(seed) % 2 ? UNAVAILABLE : 0)->kind = ROW_RESIDENT;
    add_row(snapshot, GROUP_PLATFORM, "Total", random_bytes(seed))->kind = ROW_TOTAL;
    snapshot->groups[GROUP_ASSETS].on = next_random(seed) % 3 > 0;
    for (size_t i = 0; i < COUNT_OF(groups) && snapshot->groups[groups[i]].on; i++) {
        add_some(snapshot, groups[i], misleading_names, seed);
        add_some(snapshot, groups[i], awkward_names, seed);
    }
}

static void assert_read_back(const struct snapshot *got, const struct snapshot *written, bool exact)
{
    ck_assert_int_eq(got->time, written->time);
    ck_assert_int_eq(got->pid, written->pid);
    ck_assert_msg(got->warning_count == 0, "%s", got->warnings[0]);
    for (enum group_id id = 0; id < GROUP_COUNT; id++) {
        ck_assert_int_eq(got->groups[id].on, written->groups[id].on);
        for (size_t i = 0; i < written->groups[id].count; i++) {
            const struct row *row = &written->groups[id].rows[i], *found = snapshot_find(got, id, row->name);
            if (!found)
                ck_abort_msg("'%s' is missing from %s", row->name, group_name(id));
            const bool same = exact || row->bytes == UNAVAILABLE ? found->bytes == row->bytes
                                                                 : llabs(found->bytes - row->bytes) <= MIB / 200 + 1;
            if (!same || (exact && row->kind == ROW_TAG && (found->peak != row->peak || found->blocks != row->blocks)))
                ck_abort_msg("'%s' of %s has changed", row->name, group_name(id));
        }
    }
}

static void assert_capture(const char *path, const struct snapshot *snapshots, bool exact)
{
    struct snapshot got = {0};
    struct source *source = target_open(path, &error);
    assert_ok(source, error);
    for (int i = 0; i + 1 < MOMENTS; i++) {
        ck_assert_int_eq(source_next_past(source, &got, &error), READ_OK);
        assert_read_back(&got, &snapshots[i], exact);
    }
    ck_assert_int_eq(source_next_past(source, &got, &error), READ_END);
    assert_ok(source_now(source, &got, &error), error);
    assert_read_back(&got, &snapshots[MOMENTS - 1], exact);
    snapshot_free(&got);
    source_close(source);
}

START_TEST(writing_and_then_reading_gives_the_same_values)
{
    uint64_t seed = 1 + (uint64_t)_i;
    struct snapshot snapshots[MOMENTS] = {0};
    struct ue_csv *ue = ue_csv_open(".", &error);
    struct long_csv *lines = long_csv_open(".", &error);
    for (int i = 0; i < MOMENTS; i++) {
        make_snapshot(&snapshots[i], i, &seed);
        assert_ok(ue_csv_write(ue, &snapshots[i], &error) && long_csv_add(lines, &snapshots[i], &error), error);
        ck_assert_int_eq(long_csv_send(lines, &error), LONG_CSV_SENT);
    }
    assert_ok(ue_csv_close(ue, &error) && long_csv_close(lines, &error), error);

    assert_capture("LLM" STAMP, snapshots, false);
    assert_capture("LLMPlatform" STAMP, snapshots, false);
    assert_capture("LLMLong" STAMP, snapshots, true);
    for (int i = 0; i < MOMENTS; i++)
        snapshot_free(&snapshots[i]);
}

static void write_text(const char *path, const char *text)
{
    write_file(path, text, strlen(text));
}

START_TEST(a_jump_gives_the_figures_and_peaks_of_that_moment)
{
    enum { ROWS = 3000, TOOTH = 700 };
    FILE *file = fopen("saw.csv", "w");
    fputs("Total,Saw,\n", file);
    for (int i = 0; i < ROWS; i++)
        fprintf(file, "%d.00,%d.00,\n", i, i % TOOTH);
    fclose(file);

    struct snapshot got = {0};
    struct source *source = target_open("saw.csv", &error);
    assert_ok(source, error);
    uint64_t seed = 7;
    for (int round = 0; round < 200; round++) {
        const int64_t position = (int64_t)(next_random(&seed) % (ROWS - 1));
        assert_ok(source_seek(source, (size_t)position, &error), error);
        ck_assert_int_eq(source_next_past(source, &got, &error), READ_OK);
        const struct row *saw = snapshot_find(&got, GROUP_DEFAULT, "Saw");
        ck_assert_int_eq(got.time, position * 5 * SECOND);
        ck_assert_int_eq(saw->bytes, position % TOOTH * MIB);
        ck_assert_int_eq(saw->peak, (position < TOOTH ? position : TOOTH - 1) * MIB);
        ck_assert_double_eq_tol(source_progress(source), (double)position / ROWS, 0.01);
    }
    snapshot_free(&got);
    source_close(source);
}

START_TEST(a_rows_version_lasts_while_the_rows_stay_the_same)
{
    write_text("a.csv", "Total,A/B,C,\n1.00,1.00,\n2.00,2.00,\n3.00,2.00,1.00,\n4.00,2.00,2.00,\n");
    struct snapshot got = {0};
    struct source *source = target_open("a.csv", &error);
    assert_ok(source, error);
    uint64_t versions[3];
    for (size_t i = 0; i < COUNT_OF(versions); i++) {
        ck_assert_int_eq(source_next_past(source, &got, &error), READ_OK);
        versions[i] = got.groups[GROUP_DEFAULT].rows_version;
    }
    ck_assert(versions[0] != 0 && versions[1] == versions[0] && versions[2] != versions[0]);
    add_row(&got, GROUP_DEFAULT, "D", 0);
    ck_assert_uint_eq(got.groups[GROUP_DEFAULT].rows_version, 0);
    snapshot_free(&got);
    source_close(source);
}

START_TEST(a_source_reads_its_siblings_and_adds_only_files_of_its_capture)
{
    static const char heap[] = "Total,FMallocUnused,\n2.00,1.00,\n", platform[] = "Total,FMalloc,\n3.00,1.00,\n";
    write_text("LLM" STAMP, heap);
    write_text("LLMPlatform" STAMP, platform);
    write_text("LLM_Pid7_2026.12.25-08.00.00.csv", heap);
    write_text("heap.csv", heap);
    write_text("platform.csv", platform);

    struct source *pair = target_open("LLM" STAMP, &error);
    ck_assert(source_reads_file(pair, "./LLMPlatform" STAMP) && source_add_file(pair, "LLMPlatform" STAMP));
    ck_assert(!source_reads_file(pair, "platform.csv") && !source_add_file(pair, "platform.csv"));
    source_close(pair);

    struct source *lone = target_open("LLM_Pid7_2026.12.25-08.00.00.csv", &error);
    ck_assert(!source_add_file(lone, "LLMPlatform" STAMP) && !source_add_file(lone, "heap.csv"));
    ck_assert(source_add_file(lone, "platform.csv") && source_reads_file(lone, "platform.csv"));
    unlink("platform.csv");
    struct source *duplicate = source_duplicate(lone, &error);
    source_close(lone);
    struct snapshot got = {0};
    assert_ok(source_now(duplicate, &got, &error), error);
    ck_assert_int_eq(snapshot_bytes(&got, GROUP_PLATFORM, "Total"), 3 * MIB);
    snapshot_free(&got);
    source_close(duplicate);
}

Suite *test_suite(void)
{
    TCase *tests = tcase_create("reading");
    tcase_set_timeout(tests, 60);
    tcase_add_loop_test(tests, writing_and_then_reading_gives_the_same_values, 0, ROUNDS);
    tcase_add_test(tests, a_jump_gives_the_figures_and_peaks_of_that_moment);
    tcase_add_test(tests, a_rows_version_lasts_while_the_rows_stay_the_same);
    tcase_add_test(tests, a_source_reads_its_siblings_and_adds_only_files_of_its_capture);
    return suite_in_folders("CSV as a source", tests);
}
