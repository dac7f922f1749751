/* A track's clock, with a made-up clock and counter, and then with the real ones. */
#include "base/clock.h"
#include "support/suite.h"
#include "tracker/frames/tsc_clock.h"
#include "tracker/modules/module.h"

#include <stdlib.h>
#include <string.h>

enum { STEP = 700, READING = 30 };

static struct tsc_clock watch;
static struct clock_reading now;
static double ticks_per_nanosecond, exact_ticks;
static int clock_readings;

static void pass(int64_t time)
{
    exact_ticks += (double)time * ticks_per_nanosecond;
    now = (struct clock_reading){now.time + time, (uint64_t)exact_ticks};
}

/* As tsc_clock_read, where the clock's answer takes that long to come back. */
static int64_t read_taking(int64_t delay)
{
    int64_t time;
    if (tsc_clock_time_at(&watch, now.ticks, &time))
        return time;
    clock_readings++;
    const struct clock_reading before = now;
    pass(delay);
    return tsc_clock_start_at(&watch, before.ticks, (struct clock_reading){before.time, now.ticks});
}

/* Returns the largest error. */
static int64_t run_for(int64_t duration)
{
    int64_t worst = 0, last = watch.latest;
    for (const int64_t end = now.time + duration; now.time < end;) {
        pass(STEP);
        const int64_t truth = now.time, time = read_taking(READING);
        if (time < last)
            ck_abort_msg("it went back by %lld ns", (long long)(last - time));
        last = time;
        worst = llabs(time - truth) > worst ? llabs(time - truth) : worst;
    }
    return worst;
}

static void warm_up(double rate)
{
    ticks_per_nanosecond = rate;
    exact_ticks = 1e12;
    now.time = 77 * SECOND;
    run_for(4 * MILLISECOND);
    clock_readings = 0;
}

static void expect_it_to_follow_the_clock(void)
{
    clock_readings = 0;
    ck_assert_int_le(run_for(10 * MILLISECOND), 100);
    ck_assert_int_le(clock_readings, 10 * MILLISECOND / TSC_CLOCK_RUN + 1);
}

START_TEST(it_follows_the_clock_with_a_reading_for_each_run)
{
    static const double rates[] = {3.7, 1, 0.0192};
    warm_up(rates[_i]);
    expect_it_to_follow_the_clock();
}
END_TEST

START_TEST(a_counter_that_jumps_puts_it_out_by_less_than_a_run)
{
    static const double jumps[] = {-1e11, -3e5, -2e3, 2e3, 3e5, 1e11};
    warm_up(3);
    exact_ticks += jumps[_i];
    ck_assert_int_lt(run_for(4 * MILLISECOND), TSC_CLOCK_RUN);
    expect_it_to_follow_the_clock();
}
END_TEST

START_TEST(it_catches_up_after_a_suspend_that_stops_the_counter)
{
    warm_up(3);
    now.time += 3600 * SECOND;
    run_for(TSC_CLOCK_RUN);
    ck_assert_int_le(run_for(4 * MILLISECOND), 100);
    expect_it_to_follow_the_clock();
}
END_TEST

START_TEST(an_interrupted_reading_starts_no_run)
{
    warm_up(3);
    pass(TSC_CLOCK_RUN);
    read_taking(5 * MILLISECOND);
    ck_assert_int_le(run_for(4 * MILLISECOND), 100);
    expect_it_to_follow_the_clock();
}
END_TEST

START_TEST(a_counter_whose_rate_wanders_is_not_used)
{
    warm_up(3);
    for (int turn = 0; turn < 20; turn++) {
        ticks_per_nanosecond *= 0.9;
        const int64_t error = run_for(MILLISECOND);
        ck_assert(turn < 2 || error == 0);
    }
}
END_TEST

/* A sanitizer replaces clock_gettime. */
static bool must_use_the_counter(void)
{
    char source[16];
    os_read_text("/sys/devices/system/clocksource/clocksource0/current_clocksource", source, sizeof source);
    const struct module clock = module_around((const void *)clock_gettime);
    return strcmp(source, "tsc\n") == 0 && module_is_libc(&clock);
}

START_TEST(the_real_one_stays_between_two_readings_of_the_clock)
{
    const int64_t slack = TSC_CLOCK_RUN / 20;
    tsc_clock_choose_source();
    int64_t last = 0;
    bool found_a_rate = false;
    for (int i = 0; i < 1000000; i++) {
        const int64_t before = clock_now(), time = tsc_clock_read(&watch), after = clock_now();
        if (time < last || time < before - slack || time > after + slack)
            ck_abort_msg("%lld is not between %lld and %lld", (long long)time, (long long)before, (long long)after);
        last = time;
        found_a_rate |= watch.full_run != 0;
    }
    ck_assert(found_a_rate || !must_use_the_counter());
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("stopwatch");
    TCase *tests = tcase_create("stopwatch");
    tcase_add_loop_test(tests, it_follows_the_clock_with_a_reading_for_each_run, 0, 3);
    tcase_add_loop_test(tests, a_counter_that_jumps_puts_it_out_by_less_than_a_run, 0, 6);
    tcase_add_test(tests, it_catches_up_after_a_suspend_that_stops_the_counter);
    tcase_add_test(tests, an_interrupted_reading_starts_no_run);
    tcase_add_test(tests, a_counter_whose_rate_wanders_is_not_used);
    tcase_add_test(tests, the_real_one_stays_between_two_readings_of_the_clock);
    suite_add_tcase(suite, tests);
    return suite;
}
