/* The verdict on a hitch of a game that limits its frames to 50 ms, from made-up samples. */
#include "base/clock.h"
#include "base/mem.h"
#include "frames/activity/hitch_findings.h"
#include "support/suite.h"

#include <string.h>

enum { GAME = 1, USUAL_FRAMES = 10, MOST_PARTS = 4 };

struct part {
    int64_t ms;
    enum activity_kind state;
    const char *stack[5]; /* outermost first; a name that begins with a small letter is libc's */
};

#define WORK(ms, function)           \
    {                                \
        ms, ACTIVITY_RUNNING,        \
        {                            \
            "Main", "Play", function \
        }                            \
    }
#define BLOCK(ms, function, call)          \
    {                                      \
        ms, ACTIVITY_BLOCKED,              \
        {                                  \
            "Main", "Play", function, call \
        }                                  \
    }
#define LIMIT(ms) BLOCK(ms, "Limit", "usleep")
#define QUEUE(ms)              \
    {                          \
        ms, ACTIVITY_RUNNABLE, \
        {                      \
            0                  \
        }                      \
    }

static const struct part usual_frame[MOST_PARTS] = {WORK(10, "Tick"), LIMIT(40)};

static const struct {
    struct part hitch[MOST_PARTS];
    const char *verdict;
} cases[] = {
    /* After a short frame the limiter sleeps for longer. */
    {{WORK(10, "Tick"), LIMIT(50), QUEUE(6)}, "game: waited for a processor"},
    {{WORK(10, "Tick"), LIMIT(49), WORK(8, "Save")}, "game: running in Save"},
    {{WORK(10, "Tick"), LIMIT(49), BLOCK(8, "Load", "read")}, "game: blocked in Load (read)"},
    {{WORK(12, "Tick"), LIMIT(50)}, "game: nothing unusual"},
    {{WORK(10, "Tick"), {45, ACTIVITY_BLOCKED, {"Main", "Menu", "Limit", "usleep"}}, WORK(20, "Save")},
     "game: running in Save"},
    /* The sleep that it gives up must not count against another wait. */
    {{WORK(30, "Tick"), BLOCK(45, "Load", "read")}, "game: blocked in Load (read)"},
    {{WORK(30, "Tick"), BLOCK(45, "Retry", "usleep")}, "game: blocked in Retry (usleep)"},
    /* This is more than filling the frame. */
    {{WORK(10, "Tick"), LIMIT(200)}, "game: blocked in Limit (usleep)"},
};

static uint32_t node_of(struct activity_log *log, uint32_t caller, const char *name)
{
    uint32_t function = 1, node = 1;
    while (function < log->function_count && strcmp(log->functions[function].name, name) != 0)
        function++;
    if (function == log->function_count)
        activity_log_add_function(log, &(struct activity_function){name, "", .is_runtime = *name >= 'a'});
    while (node < log->node_count && (log->nodes[node].caller != caller || log->nodes[node].function != function))
        node++;
    if (node == log->node_count)
        ck_assert(activity_log_add_node(log, caller, function));
    return node;
}

static struct frame_stats add_frame(struct activity_log *log, int64_t begin, const struct part *parts, bool hitch)
{
    struct tally sums = {0};
    struct frame_sleep sleep = {.end = begin};
    for (const struct part *part = parts; part < parts + MOST_PARTS && part->ms > 0; part++) {
        const int64_t time = part->ms * MILLISECOND;
        uint32_t node = 0;
        for (const char *const *name = part->stack; *name; name++)
            node = node_of(log, node, *name);
        tally_add(&sums, (struct tally_key){GAME, part->state, node}, time);
        if (part->state == ACTIVITY_RUNNING)
            tally_add(&sums, (struct tally_key){GAME, ACTIVITY_ALL_ON_PROCESSOR, 0}, time);
        if (part->state == ACTIVITY_BLOCKED)
            tally_add(&sums, (struct tally_key){GAME, ACTIVITY_ALL_BLOCKED, 0}, time);
        sleep.end += time;
    }
    ck_assert(activity_log_add_stretch(
        log, &(struct stretch){begin, sleep.end, 1, hitch, GAME, sums.items, &sleep, sums.count, .sleep_count = 1}));
    tally_free(&sums);
    return (struct frame_stats){.end = sleep.end, .length = sleep.end - begin, .hitch = hitch};
}

START_TEST(a_limiter_that_fills_the_frame_is_not_the_cause_and_hides_none)
{
    struct activity_log log = {0};
    struct frame_stats frame = {.end = SECOND};
    activity_log_begin(&log);
    activity_log_add_thread(&log, "game");
    for (int i = 0; i < USUAL_FRAMES; i++)
        frame = add_frame(&log, frame.end, usual_frame, false);
    frame = add_frame(&log, frame.end, cases[_i].hitch, true);

    const struct findings *findings = findings_of(&log, &frame);
    const struct text verdict = findings_in_brief(&log, findings);
    const int64_t *times = findings->splits[0].times;
    ck_assert_str_eq(verdict.text, cases[_i].verdict);
    ck_assert_int_eq(times[ACTIVITY_RUNNING] + times[ACTIVITY_BLOCKED] + times[ACTIVITY_RUNNABLE], frame.length);
    activity_log_free(&log);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("verdict");
    TCase *tests = tcase_create("verdict");
    tcase_add_loop_test(tests, a_limiter_that_fills_the_frame_is_not_the_cause_and_hides_none, 0, COUNT_OF(cases));
    suite_add_tcase(suite, tests);
    return suite;
}
