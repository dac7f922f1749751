/* Wherever a replay jumps, it must show what reading the file from its start shows at that moment. */
#include "base/clock.h"
#include "base/mem.h"
#include "console/commands/commands.h"
#include "console/state.h"
#include "recording/write/recorder.h"
#include "source/source_loading.h"
#include "support/suite.h"
#include "target/target.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define START (INT64_C(1798185600) * SECOND)
#define assert_ok(call) ck_assert_msg((call), "%s", error.text)

enum { SNAPSHOTS = 1200, TAGS = 6, POINTS = 128, JUMPS = 150 };

static const char *const tags[TAGS] = {"Counter", "Audio", "Lua", "Net", "Late", "Fleeting"};

static const struct story {
    int64_t step;   /* between snapshots */
    bool irregular; /* with snapshots at one time, and long silences */
    int exec_every; /* snapshots */
} stories[] = {{5 * SECOND, false, SNAPSHOTS},
               {SECOND / 60, false, SNAPSHOTS},
               {SECOND, true, SNAPSHOTS},
               {SECOND, true, 500},
               {SECOND, false, 70}};

static struct snapshot snapshots[SNAPSHOTS];
static struct error error;
static char path[512];

static void invent(const struct story *story, unsigned *seed)
{
    int64_t time = START, started = START;
    for (int i = 0; i < SNAPSHOTS; i++) {
        struct snapshot *snapshot = &snapshots[i];
        snapshot_reset(snapshot);
        if (i % story->exec_every == 0)
            started = time;
        snapshot->pid = 4121;
        snapshot->started = started;
        snapshot->time = snapshot->measured = time;
        for (int tag = 0; tag < TAGS; tag++) {
            if ((tag == 4 && i < SNAPSHOTS / 3) || (tag == 5 && i / 50 % 2))
                continue;
            struct row *row = snapshot_add_row(snapshot, GROUP_DEFAULT, tags[tag], ROW_TAG);
            row->bytes = tag == 0 ? i : rand_r(seed);
        }
        const int dice = rand_r(seed) % 100;
        time += !story->irregular ? story->step : dice == 0 ? 333 * story->step + 7 : dice / 10 * story->step / 7;
    }
}

/* Has the marks "first" at moment 100 and "90" at moment 700. */
static struct source *record_story(const struct story *story, unsigned *seed)
{
    invent(story, seed);
    snprintf(path, sizeof path, "%s/story%d.llm", test_folder(), (int)(story - stories));
    remove(path);
    struct recorder *recorder = recorder_open(path, &error);
    assert_ok(recorder);
    for (int i = 0; i < SNAPSHOTS; i++)
        assert_ok(recorder_add_snapshot(recorder, &snapshots[i], NULL, &error));
    assert_ok(recorder_add_mark(recorder, &(struct mark){.time = snapshots[100].time, .name = "first"}, &error));
    assert_ok(recorder_add_mark(recorder, &(struct mark){.time = snapshots[700].time, .name = "90"}, &error));
    assert_ok(recorder_close(recorder, true, &error));
    struct source *source = target_open(path, &error);
    assert_ok(source);
    return source;
}

struct lines {
    int64_t points[TRENDS_RANGE_COUNT][TAGS][POINTS];
};

static void read_trends(const struct trends *trends, struct lines *lines)
{
    for (enum trends_range range = 0; range < TRENDS_RANGE_COUNT; range++)
        for (int tag = 0; tag < TAGS; tag++)
            trends_read(trends, range, GROUP_DEFAULT, tags[tag], TRENDS_WHOLE, lines->points[range][tag], POINTS);
}

/* Each story twice: in the foreground, and by jobs. */
START_TEST(a_jump_shows_the_figures_and_trends_of_reading_in_order)
{
    unsigned seed = (unsigned)_i;
    struct session session = {0};
    assert_ok(session_attach(&session, record_story(&stories[_i % COUNT_OF(stories)], &seed), 0, &error));
    source_load_in_background(session.source, _i >= (int)COUNT_OF(stories));
    static struct lines expected[SNAPSHOTS], got;
    struct trends *trends = trends_new();
    for (int i = 0; i < SNAPSHOTS; i++) {
        trends_add(trends, &snapshots[i]);
        read_trends(trends, &expected[i]);
    }
    trends_free(trends);

    for (int jump = 0, at = 0; jump < JUMPS; jump++) {
        at = (jump % 3 ? at + SNAPSHOTS - 3 + rand_r(&seed) % 6 : rand_r(&seed)) % SNAPSHOTS;
        assert_ok(session_seek(&session, (size_t)at, &error));
        session_finish_seek(&session);
        for (int tag = 0; tag < TAGS; tag++)
            ck_assert_int_eq(snapshot_bytes(session_snapshot(&session), GROUP_DEFAULT, tags[tag]),
                             snapshot_bytes(&snapshots[at], GROUP_DEFAULT, tags[tag]));
        read_trends(session_trends(&session), &got);
        ck_assert_msg(memcmp(&got, &expected[at], sizeof got) == 0, "the trends differ at moment %d", at);
    }
    session_close(&session);
}
END_TEST

START_TEST(a_jump_reads_a_small_part_of_the_file)
{
    enum { DAY = 17280 };
    struct seek_index seek_index = {0};
    struct trends *trends = trends_new();
    struct snapshot snapshot = {0};
    snapshot_reset(&snapshot);
    for (int i = 0; i < DAY; i++) {
        snapshot.time = START + 5 * SECOND * i;
        seek_index_add(&seek_index, &snapshot, trends);
        trends_add(trends, &snapshot);
    }
    seek_index_finish(&seek_index, trends);
    size_t most = 0;
    for (size_t wanted = 0; wanted < DAY; wanted++) {
        const size_t read = wanted - seek_index_plan(&seek_index, wanted).first;
        most = read > most ? read : most;
    }
    ck_assert_uint_le(most, DAY / 32);
    seek_index_free(&seek_index);
    trends_free(trends);
}
END_TEST

static struct console *open_console(void)
{
    unsigned seed = 1;
    struct console *console = console_open(record_story(&stories[0], &seed), NULL, 0, &error);
    assert_ok(console);
    return console;
}

static int64_t shown(const struct console *console)
{
    return snapshot_bytes(session_snapshot(&console->session), GROUP_DEFAULT, "Counter");
}

START_TEST(seek_takes_times_percentages_and_marks)
{
    /* In order, with 5 s between moments. A refusal leaves the moment as it was. */
    static const struct {
        const char *line;
        int moment;
        bool refused;
    } steps[] = {
        {"seek start", 0, false},     {"step -1", 0, true},          {"seek 90", 18, false},
        {"seek 1h30m", 1080, false},  {"seek 1:00:07", 721, false},  {"seek 2:30", 30, false},
        {"seek 1.5M", 18, false},     {"seek +1m", 30, false},       {"seek -10s", 28, false},
        {"seek +1ms", 29, false},     {"seek -1ms", 28, false},      {"seek -9d", 0, false},
        {"seek +9d", 1199, false},    {"seek 50%", 599, false},      {"seek 100%", 1199, false},
        {"seek end-5m", 1139, false}, {"seek previous", 700, false}, {"seek previous", 100, false},
        {"seek previous", 100, true}, {"seek next", 700, false},     {"seek FIRST", 100, false},
        {"seek mark 90", 700, false}, {"step -699", 1, false},       {"step 2", 3, false},
        {"seek 2h", 3, true},         {"seek 101%", 3, true},        {"seek 1x", 3, true},
        {"seek 1m30", 3, true},       {"seek 1:", 3, true},          {"seek nothing", 3, true},
        {"seek end", 1199, false},    {"step -1", 1198, false},      {"step now", 1199, false},
    };
    struct console *console = open_console();
    for (size_t i = 0; i < COUNT_OF(steps); i++) {
        ck_assert_msg(command_run_line(console, steps[i].line, &error) != steps[i].refused, "'%s'", steps[i].line);
        ck_assert_msg(shown(console) == steps[i].moment, "'%s' showed moment %d", steps[i].line, (int)shown(console));
    }
    assert_ok(console_close(console, &error));
}
END_TEST

START_TEST(playing_follows_the_clock_and_the_speed_and_stops_at_the_end)
{
    struct console *console = open_console();
    console_press(console, ' ');
    console_tick(console, 11 * SECOND);
    ck_assert_int_eq(shown(console), 2);
    assert_ok(command_run_line(console, "speed 60", &error));
    console_tick(console, 12 * SECOND);
    ck_assert_int_eq(shown(console), 14);

    console_press(console, ' ');
    console_tick(console, 100 * SECOND);
    ck_assert_int_eq(shown(console), 14);
    console_press(console, ' ');
    console_tick(console, 101 * SECOND);
    ck_assert_int_eq(shown(console), 26);

    console_tick(console, 1000 * SECOND);
    ck_assert_int_eq(shown(console), SNAPSHOTS - 1);
    ck_assert(!console->session.player.playing);
    assert_ok(console_close(console, &error));
}
END_TEST

Suite *test_suite(void)
{
    TCase *tests = tcase_create("replay");
    tcase_set_timeout(tests, 120);
    tcase_add_loop_test(tests, a_jump_shows_the_figures_and_trends_of_reading_in_order, 0, 2 * COUNT_OF(stories));
    tcase_add_test(tests, a_jump_reads_a_small_part_of_the_file);
    tcase_add_test(tests, seek_takes_times_percentages_and_marks);
    tcase_add_test(tests, playing_follows_the_clock_and_the_speed_and_stops_at_the_end);
    Suite *suite = suite_create("replay");
    suite_add_tcase(suite, tests);
    return suite;
}
