/* Seeded series with known answers. The heap is the tag Untagged, whose bytes are those of its functions. */
#include "base/clock.h"
#include "base/mem.h"
#include "session/leaks.h"
#include "support/suite.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define KIB 1024.0
#define MIB 1048576.0
#define IN_APP "Untagged" CODE_ROW_SEPARATOR "app" CODE_ROW_SEPARATOR

enum { SEEDS = 5, MINUTE = 60, HOUR = 3600 };

static struct leaks leaks;
static struct snapshot snapshot;
static unsigned seed;

static void end(void)
{
    leaks_clear(&leaks);
    snapshot_free(&snapshot);
}

static double uniform(void)
{
    return (rand_r(&seed) + 0.5) / ((double)RAND_MAX + 1);
}

static double gauss(void)
{
    return sqrt(-2 * log(uniform())) * cos(2 * M_PI * uniform());
}

/* Wanders about 0 with that deviation, and forgets where it was in `memory` steps. */
static double wander(double *state, double deviation, double memory)
{
    const double kept = exp(-1 / memory);
    return *state = *state * kept + deviation * sqrt(1 - kept * kept) * gauss();
}

static struct row *add_row(const char *name, enum row_kind kind, double bytes)
{
    struct row *row = snapshot_add_row(&snapshot, GROUP_DEFAULT, snapshot_text(&snapshot, name, strlen(name)), kind);
    row->bytes = llround(bytes);
    return row;
}

/* `error` is 0 for an exact value. */
static void add_function(const char *name, double bytes, double error)
{
    snapshot_add_function_usage(&snapshot, &(struct function_usage){.module = "app",
                                                                    .function = name,
                                                                    .bytes = llround(bytes),
                                                                    .estimate = error > 0,
                                                                    .error = llround(error)});
    snapshot.groups[GROUP_DEFAULT].rows[0].bytes += llround(bytes);
}

/* Fills in the snapshot at that many seconds. */
typedef void series(double time);

/* Reads twice a second, as the console does. Returns when a row was first flagged, or -1. */
static double play(series *fill, int from, int until)
{
    double first = -1;
    for (int step = 2 * from; step < 2 * until; step++) {
        snapshot_reset(&snapshot);
        snapshot.time = step * (SECOND / 2);
        add_row("Untagged", ROW_TAG, 0);
        fill(step / 2.0);
        add_row("Total", ROW_TOTAL, (double)snapshot.groups[GROUP_DEFAULT].rows[0].bytes);
        code_rows_add(&snapshot);
        leaks_add(&leaks, &snapshot);
        if (leaks.count > 0 && first < 0)
            first = step / 2.0;
    }
    return first;
}

static void expect_only(const char *name, double bytes_per_second, double tolerance)
{
    ck_assert_uint_eq(leaks.count, 1);
    ck_assert_str_eq(leaks.found->name, name);
    ck_assert_double_eq_tol(leaks.found->bytes_per_second, bytes_per_second, tolerance * bytes_per_second);
}

static void fast_churn(double time)
{
    static double state;
    (void)time;
    add_function("cache", 20 * MIB + wander(&state, 100 * KIB, 1), 0);
}

static void slow_churn(double time)
{
    static double state;
    (void)time;
    add_function("cache", 20 * MIB + wander(&state, MIB, 600), 0);
}

static void sawtooth(double time)
{
    add_function("gc", 10 * MIB + fmod(time, 7.3) * MIB, 0);
    add_function("batch", fmod(time, 25) * MIB, 0);
    add_function("nearly_in_step", fmod(time, 1.002) * MIB, 0);
}

static void single_step(double time)
{
    add_function("level", (time < 200 ? 10 : 500) * MIB + 10 * KIB * gauss(), 0);
}

static void quick_fill(double time)
{
    add_function("cache", fmin(time, 20) * MIB, 0);
    add_function("other_cache", 100 * MIB * (1 - exp(-time / 5)), 0);
}

/* The samples of one wrapper's blocks drift steadily from one caller to the other, within their error. */
static void noisy_estimates(double time)
{
    const double drift = 2 * MIB * sin(time / 100) + 5 * KIB * gauss();
    add_function("one", 20 * MIB + drift, 1.5 * MIB);
    add_function("two", 20 * MIB - drift, 1.5 * MIB);
}

/* A cache that takes ten minutes to turn over, with stacks from the first minute on. */
static void hand_over(double time)
{
    const double earlier = 20 * MIB * exp(-fmax(time - MINUTE, 0) / 600);
    if (time >= MINUTE)
        add_function("cache", 20 * MIB - earlier, 0);
    add_function("cache", earlier, earlier / 20);
}

/* The same, where no sample has told whose the earlier blocks are. */
static void blind_hand_over(double time)
{
    add_function("cache", 20 * MIB * (1 - exp(-time / 600)), 0);
    add_function("xmalloc (callers unknown)", 20 * MIB * exp(-time / 600), 0);
}

/* And back, after `stacks off`. */
static void hand_back(double time)
{
    add_function("cache", 20 * MIB * exp(-time / 600), 0);
    add_function("cache", 20 * MIB * (1 - exp(-time / 600)), 0);
}

static series *const innocent[] = {fast_churn,      slow_churn, sawtooth,        single_step, quick_fill,
                                   noisy_estimates, hand_over,  blind_hand_over, hand_back};

START_TEST(what_does_not_leak_is_never_flagged)
{
    seed = (unsigned)_i;
    const double flagged = play(innocent[(size_t)_i % COUNT_OF(innocent)], 0, HOUR);
    ck_assert_msg(flagged < 0, "series %zu was flagged after %.0f s", (size_t)_i % COUNT_OF(innocent), flagged);
}
END_TEST

/* As slow_leak.c is after `stacks`. */
static void leak_beside_a_cache(double time)
{
    static double state;
    const double earlier = 20 * MIB * exp(-time / 0.5);
    add_function("cache", 20 * MIB - earlier + wander(&state, 100 * KIB, 1), 0);
    add_function("cache", earlier, earlier / 20);
    add_function("audit_log", 50 * KIB, 20 * KIB);
    add_function("audit_log", 9600 * time, 0);
}

/* Stacks begin when it has leaked for a minute. */
static void leak_before_stacks(double time)
{
    snapshot.stacks_tag = time < MINUTE ? "" : "Untagged";
    add_function("audit_log", 9600 * fmin(time, MINUTE), KIB);
    if (time >= MINUTE)
        add_function("audit_log", 9600 * (time - MINUTE), 0);
}

START_TEST(a_flag_stays_on_its_function_when_stacks_begin)
{
    play(leak_before_stacks, 0, 40);
    for (int second = 40; second < 3 * MINUTE; second++) {
        play(leak_before_stacks, second, second + 1);
        expect_only(IN_APP "audit_log", 9600, 0.01);
    }
    ck_assert_int_ge(leaks.found->duration, 170 * SECOND);
    ck_assert(leaks.found->estimate); /* its earlier blocks still live */
}
END_TEST

START_TEST(a_small_leak_is_named_alone_within_a_minute)
{
    seed = (unsigned)_i;
    for (int minute = 0; minute < 10; minute++) {
        play(leak_beside_a_cache, minute * MINUTE, (minute + 1) * MINUTE);
        expect_only(IN_APP "audit_log", 9600, 0.01);
    }
    ck_assert_int_ge(leaks.found->duration, 590 * SECOND);
    ck_assert_int_le(leaks.found->duration, 600 * SECOND);
}
END_TEST

/* As the ring has slow_leak.c: one tag and no code. */
static void leak_inside_a_cache(double time)
{
    static double state;
    snapshot.groups[GROUP_DEFAULT].rows[0].bytes = llround(20 * MIB + wander(&state, 100 * KIB, 1) + 9600 * time);
}

START_TEST(without_code_a_small_leak_outgrows_the_churn_within_ten_minutes)
{
    seed = (unsigned)_i;
    play(leak_inside_a_cache, 0, 10 * MINUTE);
    expect_only("Untagged", 9600, 0.15);
}
END_TEST

static void leak_under_a_sawtooth(double time)
{
    add_function("gc", 10 * MIB + fmod(time, 7.3) * MIB + 20 * KIB * time, 0);
}

static void leak_in_bursts(double time)
{
    add_function("request", MIB * floor(time / 30), 0);
}

static void estimated_leak(double time)
{
    add_function("one", 20 * MIB + 100 * KIB * time, 1.5 * MIB);
    add_function("two", 20 * MIB, 1.5 * MIB);
}

START_TEST(a_rising_floor_shows_through_teeth_bursts_and_error)
{
    static const struct {
        series *fill;
        const char *name;
        double rate;
    } cases[] = {{leak_under_a_sawtooth, IN_APP "gc", 20 * KIB},
                 {leak_in_bursts, IN_APP "request", MIB / 30},
                 {estimated_leak, IN_APP "one", 100 * KIB}};
    play(cases[_i].fill, 0, HOUR);
    expect_only(cases[_i].name, cases[_i].rate, 0.05);
}
END_TEST

static void slow_fill(double time)
{
    add_function("cache", fmin(time, HOUR) * 100 * KIB, 0);
}

START_TEST(a_flag_clears_when_the_growth_stops)
{
    play(slow_fill, 0, HOUR);
    expect_only(IN_APP "cache", 100 * KIB, 0.01);
    play(slow_fill, HOUR, HOUR + 10);
    ck_assert_double_lt(play(slow_fill, HOUR + 10, 3 * HOUR), 0);
}
END_TEST

static void slow_sawtooth(double time)
{
    add_function("log", fmod(time, 301) * MIB, 0);
}

START_TEST(a_slow_saw_is_trusted_after_its_first_tooth)
{
    play(slow_sawtooth, 0, 310);
    ck_assert_double_lt(play(slow_sawtooth, 310, HOUR), 0);
}
END_TEST

static void leaking_child(double time)
{
    add_row("Net", ROW_TAG, 60 * MIB + 10 * KIB * time);
    add_row("Net/Packets", ROW_TAG, 50 * MIB + 10 * KIB * time)->parent = 1;
    add_row("FMallocUnused", ROW_RESIDENT, 4 * KIB * time);
}

START_TEST(neither_a_parent_nor_the_allocator_is_blamed_for_a_child)
{
    play(leaking_child, 0, HOUR);
    expect_only("Net/Packets", 10 * KIB, 0.01);
}
END_TEST

static void leak_and_an_early_fill(double time)
{
    add_row("Server", ROW_TAG, 200 * KIB * fmin(time, 10) + 80 * KIB * time);
    add_function("audit_log", 9600 * time, 0);
}

START_TEST(a_function_comes_first_and_an_early_fill_is_in_no_rate)
{
    play(leak_and_an_early_fill, 0, 47);
    ck_assert_uint_eq(leaks.count, 2);
    ck_assert_str_eq(leaks.found[0].name, IN_APP "audit_log");
    ck_assert_double_eq_tol(leaks.found[1].bytes_per_second, 80 * KIB, KIB);
}
END_TEST

static void fragmentation(double time)
{
    add_row("FMallocUnused", ROW_RESIDENT, 100 * KIB * time);
}

START_TEST(a_resident_row_is_flagged_when_no_tag_explains_it)
{
    play(fragmentation, 0, MINUTE);
    expect_only("FMallocUnused", 100 * KIB, 0.01);
}
END_TEST

START_TEST(rows_that_come_and_go_do_not_pile_up_or_hide_a_later_leak)
{
    for (int second = 0; second < 400; second++) {
        snapshot_reset(&snapshot);
        snapshot.time = second * SECOND;
        for (int i = 0; i < 100; i++) {
            char name[32];
            snprintf(name, sizeof name, "%d-%d", second, i);
            add_row(name, ROW_TAG, MIB);
        }
        if (second >= 250)
            add_row("Late", ROW_TAG, second * MIB);
        leaks_add(&leaks, &snapshot);
        ck_assert_uint_le(leaks.index.count, LEAKS_MAX_ROWS);
    }
    expect_only("Late", MIB, 0.05);
}
END_TEST

START_TEST(a_leak_keeps_its_past_when_still_rows_make_way_within_one_rows_version)
{
    const uint64_t rows_version = group_new_rows_version();
    for (int second = 0; second <= 200; second += 5) {
        snapshot_reset(&snapshot);
        snapshot.time = second * SECOND;
        for (int i = 0; i < LEAKS_MAX_ROWS; i++) {
            char name[32];
            snprintf(name, sizeof name, "%d", i);
            add_row(name, ROW_TAG, i == 100 ? (1 + second) * MIB : MIB);
        }
        snapshot.groups[GROUP_DEFAULT].rows_version = rows_version;
        leaks_add(&leaks, &snapshot);
    }
    expect_only("100", MIB, 0.05);
    ck_assert_int_ge(leaks.found[0].duration, 180 * SECOND);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("leaks");
    TCase *tests = tcase_create("leaks");
    tcase_add_checked_fixture(tests, NULL, end);
    tcase_add_loop_test(tests, what_does_not_leak_is_never_flagged, 0, SEEDS * (int)COUNT_OF(innocent));
    tcase_add_loop_test(tests, a_small_leak_is_named_alone_within_a_minute, 0, SEEDS);
    tcase_add_loop_test(tests, without_code_a_small_leak_outgrows_the_churn_within_ten_minutes, 0, SEEDS);
    tcase_add_loop_test(tests, a_rising_floor_shows_through_teeth_bursts_and_error, 0, 3);
    tcase_add_test(tests, a_flag_stays_on_its_function_when_stacks_begin);
    tcase_add_test(tests, a_function_comes_first_and_an_early_fill_is_in_no_rate);
    tcase_add_test(tests, a_flag_clears_when_the_growth_stops);
    tcase_add_test(tests, a_slow_saw_is_trusted_after_its_first_tooth);
    tcase_add_test(tests, neither_a_parent_nor_the_allocator_is_blamed_for_a_child);
    tcase_add_test(tests, a_resident_row_is_flagged_when_no_tag_explains_it);
    tcase_add_test(tests, rows_that_come_and_go_do_not_pile_up_or_hide_a_later_leak);
    tcase_add_test(tests, a_leak_keeps_its_past_when_still_rows_make_way_within_one_rows_version);
    suite_add_tcase(suite, tests);
    return suite;
}
