/* The commands that go to a moment, and play a file. */
#include "base/clock.h"
#include "base/mem.h"
#include "console/commands/actions.h"
#include "console/state.h"
#include "snapshot/format.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

static const double speeds[] = {0.01, 0.1, 0.25, 0.5, 1, 2, 5, 10, 30, 60, 300, 1000, 3600, 10000, 100000};

static bool needs_replay(const struct console *console, struct error *error)
{
    return console->session.replays ||
           error_set(error, "this needs a file, or a process that had ended when it was opened; use 'step' here, or "
                            "make a file with 'llmtop record'");
}

bool act_play(struct console *console, const char *argument, struct error *error)
{
    (void)argument;
    return needs_replay(console, error) && session_play(&console->session, console->now, error);
}

/* The next in the table, in that direction, or its end. */
static double next_speed(double speed, bool faster)
{
    size_t at = faster ? 0 : COUNT_OF(speeds) - 1;
    while (faster && at + 1 < COUNT_OF(speeds) && speeds[at] <= speed)
        at++;
    while (!faster && at > 0 && speeds[at] >= speed)
        at--;
    return speeds[at];
}

/* "2" or "2x" */
static bool parse_speed(const char *text, double *speed)
{
    char number[32];
    int64_t millionths = 0;
    struct error ignored;
    const size_t length = strcspn(text, "xX");
    snprintf(number, sizeof number, "%.*s", (int)length, text);
    const bool valid = strlen(text + length) <= 1 && quantity_parse(QUANTITY_NUMBER, number, &millionths, &ignored);
    *speed = (double)millionths / QUANTITY_ONE;
    return valid;
}

bool act_speed(struct console *console, const char *argument, struct error *error)
{
    if (!needs_replay(console, error))
        return false;
    const double slowest = speeds[0], fastest = speeds[COUNT_OF(speeds) - 1];
    double speed = console->session.player.speed;
    if (is_word(argument, "faster") || is_word(argument, "slower"))
        speed = next_speed(speed, is_word(argument, "faster"));
    else if (*argument && (!parse_speed(argument, &speed) || speed < slowest || speed > fastest))
        return error_set(error, "'speed' takes a factor from %g to %g, 'faster' or 'slower', not '%.100s'", slowest,
                         fastest, argument);
    console->session.player.speed = speed;
    console_say(console, "the speed is %gx", speed);
    return true;
}

static bool seek_time(struct session *session, int64_t time, struct error *error)
{
    return session_go_to(session, (struct seek_target){.time = time}, error);
}

/* The times of the first moment that is known, the one shown and the last. */
struct timeline {
    int64_t start, shown, end;
};

static struct timeline timeline_of(const struct session *session)
{
    const struct seek_index *seek_index = &session->replay.seek_index;
    if (!session->replays)
        return (struct timeline){session->past.count > 0 ? session->past.snapshots->time : session->latest.time,
                                 session_snapshot(session)->time, session->latest.time};
    const int64_t shown =
        session_shows_peak(session) ? session->player.time : seek_index->times[session_position(session)];
    return (struct timeline){seek_index->times[0], shown, seek_index->times[seek_index->count - 1]};
}

/* A file shows the latest moment up to that time, and a live process the next one. */
static bool seek_near(struct session *session, int64_t time, struct error *error)
{
    return session->replays ? session_seek(session, seek_index_at(&session->replay.seek_index, time), error)
                            : seek_time(session, time, error);
}

/* A move by some time goes at least one moment, so that a key never seems dead, and stops at the ends. */
static bool seek_by(struct session *session, int64_t span, bool forward, struct error *error)
{
    const struct timeline timeline = timeline_of(session);
    const int64_t time = timeline.shown + (forward ? smaller(span, timeline.end - timeline.shown) : -span);
    const size_t position = session_position(session);
    if (session->replays && forward && seek_index_at(&session->replay.seek_index, time) == position)
        return session_seek(session, position + 1, error);
    if (!seek_near(session, time, error))
        return false;
    const bool has_stayed = !session->replays && !forward && session_snapshot(session)->time >= timeline.shown;
    return !has_stayed || timeline.shown <= timeline.start || session_step(session, -1, error);
}

/* The host takes a sample at each mark. Where a capture has dropped that sample, the next moment serves. */
static int64_t time_of(const struct session *session, const struct mark *mark)
{
    const struct seek_index *seek_index = &session->replay.seek_index;
    if (!session->replays)
        return larger(mark->time, timeline_of(session).start);
    const size_t earlier = seek_index_before(seek_index, mark->time);
    return seek_index->times[earlier < seek_index->count ? earlier : seek_index->count - 1];
}

static bool seek_nearest_mark(struct session *session, bool forward, struct error *error)
{
    size_t count;
    const struct mark *marks = session_marks(session, &count);
    const int64_t shown = timeline_of(session).shown;
    for (size_t i = 0; i < count; i++) {
        const int64_t wanted = time_of(session, &marks[forward ? i : count - 1 - i]);
        if (forward ? wanted > shown : wanted < shown)
            return seek_time(session, wanted, error);
    }
    return error_set(error, "the program has named no %s moment", forward ? "later" : "earlier");
}

bool act_seek_mark(struct console *console, const char *argument, struct error *error)
{
    const struct mark *mark = find_mark(&console->session, argument);
    return mark ? seek_time(&console->session, mark->time, error) : no_such_mark(argument, error);
}

static bool seek_offset(struct console *console, const char *argument, struct error *error)
{
    struct session *session = &console->session;
    const int64_t start = timeline_of(session).start, length = timeline_of(session).end - start;
    const bool from_end = strncasecmp(argument, "end-", strlen("end-")) == 0;
    const bool relative = *argument == '+' || *argument == '-';
    int64_t wanted;
    if (!quantity_parse_offset(argument + (from_end ? strlen("end-") : relative), length, &wanted))
        return find_mark(session, argument)
                   ? act_seek_mark(console, argument, error)
                   : error_set(error,
                               "'%.100s' is no time and no mark; 'seek' takes such as 1h30m, end-5m, +10s, 50%%, "
                               "start, end, peak, or a name from 'marks'",
                               argument);
    const int64_t span = smaller(wanted, length);
    if (relative)
        return seek_by(session, span, *argument == '+', error);
    if (wanted - SECOND > length) /* lengths are shown rounded */
        return error_set(error, "'%.100s' lies outside the %s, which is %s long", argument,
                         session->replays ? "file" : "known past", format_duration(length).text);
    return seek_near(session, start + (from_end ? length - span : span), error);
}

bool act_seek(struct console *console, const char *argument, struct error *error)
{
    struct session *session = &console->session;
    if (is_word(argument, "start") || is_word(argument, "end"))
        return seek_time(session, is_word(argument, "end") ? INT64_MAX : INT64_MIN, error);
    if (is_word(argument, "next") || is_word(argument, "previous"))
        return seek_nearest_mark(session, is_word(argument, "next"), error);
    if (is_word(argument, "peak") && !find_mark(session, argument))
        return console_go_to(console, SEEK_TO_PEAK, error);
    return seek_offset(console, argument, error);
}

void complete_places(struct console *console, struct completer *completer)
{
    static const char *const words[] = {"start", "end", "peak", "next", "previous"};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        complete_add(completer, "%s", words[i]);
    complete_mark_names(console, completer);
}
