/* The commands that decide which moments are shown and compared. */
#include "console/commands/actions.h"
#include "console/state.h"
#include "target/when.h"

#include <limits.h>
#include <string.h>

void complete_mark_names(struct console *console, struct completer *completer)
{
    size_t count = 0;
    const struct mark *marks = console->session.source ? session_marks(&console->session, &count) : NULL;
    while (count-- > 0)
        complete_add(completer, "%s", marks[count].name);
}

void complete_marks(struct console *console, struct completer *completer)
{
    complete_add(completer, "off");
    complete_mark_names(console, completer);
}

const struct mark *find_mark(const struct session *session, const char *name)
{
    size_t count;
    const struct mark *marks = session_marks(session, &count);
    return when_find_mark(marks, count, name);
}

bool no_such_mark(const char *name, struct error *error)
{
    return error_set(error, "the program has named no moment '%.100s'; 'marks' lists those that it has", name);
}

static bool mark_named(struct console *console, struct mark mark, struct error *error)
{
    if (!session_mark(&console->session, &mark, error))
        return false;
    if (!console->session.mark.has_code && console->session.latest.function_usage_count > 0 && !console->scripted)
        console_say(console, "that moment has tags but no functions, so their changes are n/a");
    return true;
}

bool act_mark(struct console *console, const char *argument, struct error *error)
{
    if (!*argument)
        return session_mark(&console->session, NULL, error);
    if (is_word(argument, "off")) {
        baseline_clear(&console->session.mark);
        return true;
    }
    const struct mark *mark = find_mark(&console->session, argument);
    if (!mark)
        return no_such_mark(argument, error);
    return mark_named(console, *mark, error);
}

bool act_mark_chosen(struct console *console, const char *argument, struct error *error)
{
    (void)argument;
    size_t count;
    const struct mark *marks = session_marks(&console->session, &count);
    while (count > 0 && marks[count - 1].time != console->page.choice)
        count--;
    if (count == 0)
        return true;
    if (!mark_named(console, marks[count - 1], error))
        return false;
    console_show(console, SCREEN_GROUPS);
    console_rebuild(console);
    return true;
}

bool act_peak(struct console *console, const char *argument, struct error *error)
{
    (void)argument;
    return console_go_to(console, session_shows_peak(&console->session) ? SEEK_TO_END : SEEK_TO_PEAK, error);
}

bool act_step(struct console *console, const char *argument, struct error *error)
{
    enum { FARTHEST = 1000000 };
    int steps = INT_MAX;
    if (!is_word(argument, "now") && (!parse_number(argument, -FARTHEST, FARTHEST, &steps) || steps == 0))
        return error_set(error, "'step' takes a number of moments such as -1 or 1, or 'now', not '%.100s'", argument);
    struct session *session = &console->session;
    const bool had_code = session_snapshot(session)->function_usage_count > 0;
    if (!session_step(session, steps, error))
        return false;
    if (had_code && session_snapshot(session)->function_usage_count == 0 && !console->scripted)
        console_say(console, "this moment has tags but no code; 'llmtop record' keeps both for every one");
    return true;
}

bool act_chart(struct console *console, const char *argument, struct error *error)
{
    (void)argument;
    if (console->views.calls.shown)
        return error_set(error, "a call has no history; go back with Esc, and chart its function");
    if (!view_stack_selected(&console->views))
        return error_set(error, "there is no row to chart; show a group first, as with 'stat llm'");
    if (view_stack_selected(&console->views)->section && console->screen != SCREEN_CHART)
        return error_set(error, "only a row of memory has a history to chart");
    console->screen = console->screen == SCREEN_CHART ? SCREEN_GROUPS : SCREEN_CHART;
    return true;
}

bool act_trend(struct console *console, const char *argument, struct error *error)
{
    if (*argument && !is_word(argument, "all") && !is_word(argument, "minute"))
        return error_set(error, "'trend' takes 'all' or 'minute', not '%.100s'", argument);
    const bool all = *argument ? is_word(argument, "all") : console->views.trend != TRENDS_ALL;
    console->views.trend = all ? TRENDS_ALL : TRENDS_LAST_MINUTE;
    if (!console->scripted)
        console_say(console, "trends cover %s", all ? "all the known past" : "the last minute");
    return true;
}

bool act_pause(struct console *console, const char *argument, struct error *error)
{
    struct session *session = &console->session;
    if (session->player.playing) {
        session->player.playing = false;
        return true;
    }
    if (session->replays)
        return act_play(console, argument, error);
    if (!session_is_paused(session) && !session_is_live(session))
        return error_set(error, "there is nothing to pause: these figures no longer change");
    session_pause(session, !session_is_paused(session));
    return true;
}
