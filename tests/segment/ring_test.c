/* Past snapshots and marks. */
#include "builder.h"

#include "base/clock.h"
#include "base/mem.h"

#include <stdio.h>

static struct built *built;
static uint32_t tag;

static void set_up(void)
{
    struct error error;
    built = built_new(16);
    built->reader = segment_reader_open(built_io(built), &error);
    tag = built_heap(built, "World/Meshes", 1000000, 1);
}

static void tear_down(void)
{
    built_free(built);
}

/* At second N, frame N holds N bytes. */
static void add_samples(int64_t first, int64_t last)
{
    for (int64_t n = first; n <= last; n++) {
        const int64_t numbers[] = {n, 2 * n, tag, WIRE_USE_HEAP, n, 1, 2 * n, tag, WIRE_USE_EXTERNAL, 7, 1, 7};
        built_sample(built, n * SECOND, numbers, COUNT_OF(numbers));
    }
}

static const struct snapshot *next_past(void)
{
    struct error error = {""};
    const enum read_result result = segment_reader_next_past(built->reader, &built->snapshot, &error);
    ck_assert_msg(result != READ_FAILED, "%s", error.text);
    if (result == READ_END)
        return NULL;
    expect_sound(&built->snapshot);
    return &built->snapshot;
}

START_TEST(a_past_snapshot_has_the_figures_and_peaks_of_its_time)
{
    built_record(built, 999, 0, 0, "from a later release", 20);
    add_samples(5, 5);
    built_now(built, NULL);
    const struct snapshot *then = next_past();
    ck_assert(then->time == BUILT_AT_WALL + 5 * SECOND && then->frames == 5 && then->ends_frame);
    EXPECT_BYTES(then, GROUP_DEFAULT, "World", 5);
    EXPECT_BYTES(then, GROUP_PLATFORM, "External/World/Meshes", 7);
    EXPECT_BYTES(then, GROUP_DEFAULT, "Total", UNAVAILABLE);
    ck_assert_int_eq(row_of(then, GROUP_DEFAULT, "World/Meshes")->peak, 10);
    ck_assert_int_eq(row_of(then, GROUP_SUMMARY, "World")->peak, 10);
    ck_assert_ptr_null(next_past());

    tag = built_heap(built, "Late", 0, 0);
    add_samples(6, 6);
    EXPECT_BYTES(next_past(), GROUP_DEFAULT, "Late", 6);
}
END_TEST

START_TEST(a_late_reader_gets_what_the_ring_still_holds_in_order)
{
    add_samples(1, 1000);
    int64_t frame = next_past()->frames;
    ck_assert_int_lt(frame, 950);
    ck_assert_uint_eq(built->snapshot.warning_count, 0);
    while (next_past())
        EXPECT_BYTES(&built->snapshot, GROUP_DEFAULT, "World", ++frame);
    ck_assert_int_eq(frame, 1000);
}
END_TEST

START_TEST(a_reader_that_was_overtaken_says_so_once)
{
    add_samples(1, 1);
    next_past();
    add_samples(2, 1000);
    ck_assert(warns(next_past(), "overwritten"));
    ck_assert(!warns(next_past(), "overwritten"));
}
END_TEST

static void overwrite_during_the_copy(struct built *host, uint64_t offset)
{
    if (offset < host->header->sections[WIRE_RING].offset)
        return;
    host->before_read = NULL;
    add_samples(1001, 1040);
}

START_TEST(records_overwritten_during_the_copy_are_not_trusted)
{
    add_samples(1, 1000);
    built->before_read = overwrite_during_the_copy;
    int64_t frame = next_past()->frames;
    while (next_past())
        ck_assert_int_eq(built->snapshot.frames, ++frame);
    ck_assert_int_eq(frame, 1040);
}
END_TEST

START_TEST(a_past_snapshot_has_the_reading_before_it)
{
    const char *proc = proc_new();
    proc_map("01000000-02000000 rw-p 00000000 00:00 0 [heap]", MIB, "");
    built_now(built, proc);
    add_samples(1, 1);
    built_record_reading(built);
    add_samples(2, 2);
    *(char *)built_item(built, WIRE_READING, 20) ^= 2;
    built_record_reading(built);
    add_samples(3, 3);

    EXPECT_BYTES(next_past(), GROUP_DEFAULT, "FMallocUnused", UNAVAILABLE);
    EXPECT_BYTES(next_past(), GROUP_DEFAULT, "FMallocUnused", MIB - 2);
    EXPECT_BYTES(next_past(), GROUP_DEFAULT, "FMallocUnused", MIB - 3);
}
END_TEST

START_TEST(marks_come_once_each_and_the_newest_are_kept)
{
    size_t count;
    built_record(built, WIRE_RECORD_MARK, 0, SECOND, "level\nloaded", 12);
    add_samples(2, 2);
    built_now(built, NULL);
    next_past();
    const struct mark *marks = segment_reader_marks(built->reader, &count);
    ck_assert(count == 1 && marks[0].time == BUILT_AT_WALL + SECOND);
    ck_assert_str_eq(marks[0].name, "level\\x0aloaded");

    for (int i = 1; i <= 10000; i++) {
        char name[16];
        built_record(built, WIRE_RECORD_MARK, 0, SECOND, name, (size_t)snprintf(name, sizeof name, "%d", i));
        if (i % 100 == 0)
            built_now(built, NULL);
    }
    marks = segment_reader_marks(built->reader, &count);
    ck_assert(count >= 2000 && count < 10000);
    ck_assert_str_eq(marks[count - 1].name, "10000");
    ck_assert_str_eq(marks[count - 2000].name, "8001");
}
END_TEST

START_TEST(a_damaged_ring_costs_the_past_and_not_the_present)
{
    struct error error;
    add_samples(1, 3);
    *(uint32_t *)built_item(built, WIRE_RING, 0) = UINT32_MAX;
    EXPECT_BYTES(built_now(built, NULL), GROUP_DEFAULT, "World", 1000000);
    ck_assert(warns(&built->snapshot, "history is damaged"));
    ck_assert_int_eq(segment_reader_next_past(built->reader, &built->snapshot, &error), READ_FAILED);
    EXPECT_TEXT(error.text, "damaged");
}
END_TEST

static bool has_idle_snapshot(bool live)
{
    struct error error = {""};
    while (segment_reader_next_past(built->reader, &built->snapshot, &error) == READ_OK)
        continue;
    const enum read_result result = segment_reader_idle_snapshot(built->reader, live, &built->snapshot, &error);
    ck_assert_msg(result != READ_FAILED, "%s", error.text);
    return result == READ_OK;
}

START_TEST(an_idle_host_has_one_more_snapshot_with_its_last_burst)
{
    add_samples(1, 1);
    built->header->active = 2 * SECOND;
    ck_assert(has_idle_snapshot(true));
    expect_sound(&built->snapshot);
    ck_assert_int_eq((built->snapshot.time - BUILT_AT_WALL) / MILLISECOND, 2000);
    EXPECT_BYTES(&built->snapshot, GROUP_DEFAULT, "World", 1000000);
    ck_assert(!has_idle_snapshot(true));

    built->header->active = 3 * SECOND;
    add_samples(4, 4);
    ck_assert_msg(!has_idle_snapshot(true), "a later sample has those figures");
    built->header->active = clock_now() + 1000 * SECOND;
    ck_assert_msg(!has_idle_snapshot(true), "the host is not idle");
}
END_TEST

START_TEST(a_dead_host_was_idle_only_if_a_reader_saw_it_later)
{
    built->header->active = SECOND;
    ck_assert(!has_idle_snapshot(false));
    const char *proc = proc_new();
    proc_map("01000000-02000000 rw-p 00000000 00:00 0 [heap]", MIB, "");
    built_now(built, proc);
    built_change_reader(built);
    built_now(built, NULL);
    ck_assert(has_idle_snapshot(false));
}
END_TEST

static void wake_during_the_copy(struct built *host, uint64_t offset)
{
    if (offset == host->header->sections[WIRE_TAGS].offset)
        host->header->active = clock_now();
}

START_TEST(values_from_after_a_host_woke_are_not_dated_back)
{
    built->header->active = SECOND;
    built->before_read = wake_during_the_copy;
    ck_assert(!has_idle_snapshot(true));
    ck_assert_int_gt(built->header->active, SECOND);
}
END_TEST

START_TEST(a_sample_has_code_only_where_the_accounts_were_recorded_in_full)
{
    const uint32_t site = built_site(built, built_module(built, "/srv/game", 1), 0x10);
    const int64_t account = built_counted_account(built, (struct wire_key){.tag = tag, .site = site}, 0, 0);
    const int64_t whole[] = {account, 2, 1, 5}, change[] = {account, 2, 0, 3};
    built_account_sample(built, WIRE_RECORD_ACCOUNT_CHANGES, SECOND, change, COUNT_OF(change));
    built_account_sample(built, WIRE_RECORD_ACCOUNTS, 2 * SECOND, whole, COUNT_OF(whole));
    built_account_sample(built, WIRE_RECORD_ACCOUNT_CHANGES, 4 * SECOND, change, COUNT_OF(change));
    add_samples(1, 4);
    segment_reader_want_past_code(built->reader, PAST_CODE_EVERYWHERE);
    const int64_t calls[] = {UNAVAILABLE, 5, UNAVAILABLE, 8};
    for (int64_t second = 1; second <= 4; second++) {
        const struct snapshot *then = next_past();
        ck_assert_int_eq(row_of(then, GROUP_DEFAULT, "World")->allocations, calls[second - 1]);
        ck_assert(then->groups[GROUP_MODULES].on == (second % 2 == 0));
        if (second % 2 == 0)
            EXPECT_BYTES(then, GROUP_MODULES, "game", second);
    }
}
END_TEST

START_TEST(spaced_code_is_left_out_of_close_samples_but_not_of_a_mark)
{
    const int64_t whole[] = {built_counted_account(built, (struct wire_key){.tag = tag}, 0, 0), 2, 1, 5};
    const int64_t sample[] = {0, 2, tag, WIRE_USE_HEAP, 2, 1, 2},
                  times[] = {SECOND, SECOND + 1, SECOND + 2, 2 * SECOND};
    for (size_t i = 0; i < COUNT_OF(times); i++) {
        built_account_sample(built, WIRE_RECORD_ACCOUNTS, times[i], whole, COUNT_OF(whole));
        built_sample(built, times[i], sample, COUNT_OF(sample));
    }
    built_record(built, WIRE_RECORD_MARK, 0, times[2], "menu", 4);
    segment_reader_want_past_code(built->reader, PAST_CODE_SPACED);
    for (size_t i = 0; i < COUNT_OF(times); i++)
        ck_assert(next_past()->groups[GROUP_MODULES].on == (i != 1));
}
END_TEST

START_TEST(a_peak_that_outran_the_readings_has_rss_only_if_the_kernel_saw_as_much)
{
    struct error error;
    const uint32_t account = built_counted_account(built, (struct wire_key){.tag = tag}, 0, 0);
    built_account_at(built, account)->bytes_at_peak = 50 * MIB;
    built->header->heap.peak = 50 * MIB;
    built->header->peak_time = SECOND + MILLISECOND;
    built->header->rss_near_peak = (struct wire_rss){.time = SECOND, .heap = 40 * MIB, .resident = 44 * MIB};
    built->header->rss = (struct wire_rss){.time = 2 * SECOND, .resident = (_i == 0 ? 55 : 45) * MIB};
    ck_assert_int_eq(segment_reader_peak(built->reader, NULL, &built->snapshot, &error), READ_OK);
    EXPECT_BYTES(&built->snapshot, GROUP_DEFAULT, "World", 50 * MIB);
    EXPECT_BYTES(&built->snapshot, GROUP_PLATFORM, "Total", _i == 0 ? 54 * MIB : UNAVAILABLE);
    ck_assert(_i != 0 || row_of(&built->snapshot, GROUP_PLATFORM, "Total")->error >= 10 * MIB);
}
END_TEST

START_TEST(the_idle_snapshot_has_code)
{
    const uint32_t site = built_site(built, built_module(built, "/srv/game", 1), 0x10);
    built_counted_account(built, (struct wire_key){.tag = built_tag(built, "Net", WIRE_USE_HEAP), .site = site}, 70, 1);
    built->header->active = 2 * SECOND;
    segment_reader_want_past_code(built->reader, PAST_CODE_EVERYWHERE);
    ck_assert(has_idle_snapshot(true));
    EXPECT_BYTES(&built->snapshot, GROUP_MODULES, "game", 70);
}
END_TEST

Suite *test_suite(void)
{
    TCase *tests = tcase_create("ring");
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_add_test(tests, a_past_snapshot_has_the_figures_and_peaks_of_its_time);
    tcase_add_test(tests, a_late_reader_gets_what_the_ring_still_holds_in_order);
    tcase_add_test(tests, a_reader_that_was_overtaken_says_so_once);
    tcase_add_test(tests, records_overwritten_during_the_copy_are_not_trusted);
    tcase_add_test(tests, a_past_snapshot_has_the_reading_before_it);
    tcase_add_test(tests, marks_come_once_each_and_the_newest_are_kept);
    tcase_add_test(tests, a_damaged_ring_costs_the_past_and_not_the_present);
    tcase_add_test(tests, an_idle_host_has_one_more_snapshot_with_its_last_burst);
    tcase_add_test(tests, a_dead_host_was_idle_only_if_a_reader_saw_it_later);
    tcase_add_test(tests, values_from_after_a_host_woke_are_not_dated_back);
    tcase_add_test(tests, a_sample_has_code_only_where_the_accounts_were_recorded_in_full);
    tcase_add_test(tests, the_idle_snapshot_has_code);
    tcase_add_test(tests, spaced_code_is_left_out_of_close_samples_but_not_of_a_mark);
    tcase_add_loop_test(tests, a_peak_that_outran_the_readings_has_rss_only_if_the_kernel_saw_as_much, 0, 2);
    Suite *suite = suite_create("segment");
    suite_add_tcase(suite, tests);
    return suite;
}
