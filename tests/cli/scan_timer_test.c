/* When a run scans the folder of segments, and when it measures a process. No test waits for the clock. */
#include "base/clock.h"
#include "base/mem.h"
#include "cli/run/family/family.h"
#include "cli/run/family/scan_timer.h"
#include "support/suite.h"

#include <fcntl.h>
#include <sys/stat.h>

#define MIB INT64_C(1048576)

static struct scan_timer scan_timer;

static void change_folder(void)
{
    static time_t changes;
    const struct timespec times[2] = {{.tv_nsec = UTIME_OMIT}, {.tv_sec = ++changes}};
    ck_assert_int_eq(utimensat(AT_FDCWD, test_folder(), times, 0), 0);
}

/* Takes each look when it is due, and gives the age of the run at the next scan, in milliseconds. */
static int64_t next_scan(int64_t cost)
{
    for (int looks = 0; looks < 100; looks++) {
        const int64_t now = scan_timer.due;
        ck_assert(!scan_timer_wants_scan(&scan_timer, now - 1));
        if (scan_timer_wants_scan(&scan_timer, now)) {
            scan_timer_note_scan(&scan_timer, now, cost);
            return (now - scan_timer.began) / MILLISECOND;
        }
    }
    return -1;
}

static void rest_fully(void)
{
    static const int64_t ages[] = {20, 120, 520, 1520, 2520};
    scan_timer_begin(&scan_timer, test_folder(), true);
    for (size_t i = 0; i < COUNT_OF(ages); i++)
        ck_assert_int_eq(next_scan(0), ages[i]);
}

START_TEST(scans_come_quickly_at_first_and_then_ten_times_a_second)
{
    scan_timer_begin(&scan_timer, test_folder(), false);
    int64_t age = next_scan(0);
    ck_assert_int_eq(age, 1);
    int scans = 1;
    for (; age < 100; scans++)
        age = next_scan(0);
    ck_assert(scans >= 8 && scans <= 12);
    ck_assert_int_eq(next_scan(0), age + 100);
    ck_assert_int_eq(next_scan(0), age + 200);
}
END_TEST

START_TEST(costly_scans_are_rarer_but_come_twice_a_second)
{
    scan_timer_begin(&scan_timer, test_folder(), false);
    scan_timer_note_scan(&scan_timer, scan_timer.began + SECOND, 8 * MILLISECOND);
    ck_assert_int_eq(next_scan(SECOND), 1200);
    ck_assert_int_eq(next_scan(0), 1700);
}
END_TEST

START_TEST(a_still_folder_is_scanned_once_a_second_until_it_changes)
{
    rest_fully();
    change_folder();
    ck_assert_int_eq(next_scan(0), 2620);
    ck_assert_int_eq(next_scan(0), 2920);
}
END_TEST

START_TEST(a_folder_that_has_gone_is_scanned_at_the_next_look)
{
    rest_fully();
    scan_timer.folder = "";
    ck_assert_int_eq(next_scan(0), 2620);
}
END_TEST

static void count_reading(void *count, const struct member *member)
{
    (void)member;
    ++*(int *)count;
}

static const struct {
    int64_t before, rss;
    bool trusted;
    int measurements;
} processes[] = {
    {160 * MIB, 160 * MIB, true, 0},   {160 * MIB, 170 * MIB, true, 0},  {160 * MIB, 150 * MIB, true, 0},
    {160 * MIB, 171 * MIB, true, 1},   {160 * MIB, 149 * MIB, true, 1},  {160 * MIB, UNAVAILABLE, true, 1},
    {UNAVAILABLE, 160 * MIB, true, 1}, {160 * MIB, 160 * MIB, false, 1},
};

/* The member has no segment, so a reading does nothing but tell the observer. */
START_TEST(a_reading_is_spared_only_while_rss_stays_within_a_sixteenth)
{
    int count = 0;
    struct member member = {.image = {.state = PROCESS_LIVE, .rss = processes[_i].rss},
                            .listed = true,
                            .measured_rss = processes[_i].before,
                            .trusted_until = processes[_i].trusted ? INT64_MAX : 0};
    struct family family = {.observer = {.context = &count, .measured = count_reading}, .members = &member, .count = 1};
    family_measure(&family);
    ck_assert_int_eq(count, processes[_i].measurements);
}
END_TEST

Suite *test_suite(void)
{
    TCase *tests = tcase_create("scan_timer");
    tcase_add_test(tests, scans_come_quickly_at_first_and_then_ten_times_a_second);
    tcase_add_test(tests, costly_scans_are_rarer_but_come_twice_a_second);
    tcase_add_test(tests, a_still_folder_is_scanned_once_a_second_until_it_changes);
    tcase_add_test(tests, a_folder_that_has_gone_is_scanned_at_the_next_look);
    tcase_add_loop_test(tests, a_reading_is_spared_only_while_rss_stays_within_a_sixteenth, 0, COUNT_OF(processes));
    Suite *suite = suite_create("scan_timer");
    suite_add_tcase(suite, tests);
    return suite;
}
