#include "console/state.h"
#include "session/rss_peak.h"
#include "source/source_demands.h"

#include "base/clock.h"
#include "base/xalloc.h"
#include "console/commands/commands.h"
#include "console/commands/scan.h"
#include "console/tree_member_view.h"
#include "console/views/pages.h"
#include "snapshot/process_table.h"
#include "source/source_loading.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#define REFRESH_PERIOD (500 * MILLISECOND)
#define SLOW_REFRESH_PERIOD SECOND
#define LAUNCH_PERIOD (100 * MILLISECOND)
#define PLAY_PERIOD (100 * MILLISECOND)
#define JOB_PERIOD (50 * MILLISECOND)
#define SCAN_PERIOD SECOND
#define EARLY_END (3 * SECOND)
#define ANSWER_LIFETIME (10 * SECOND)

/* A large process is read less often. Up to SLOW_REFRESH_PERIOD the console keeps within the first share of a core,
 * and beyond it within the second. */
enum { LIGHT_ONE_IN = 64, BUSY_ONE_IN = 8 };

enum { DEFAULT_PAGE_WIDTH = 80 };

struct console *console_new(struct launch *launch, int64_t now)
{
    struct console *console = xalloc(1, sizeof *console);
    console->glyphs = glyphs_for_locale();
    console->opened = console->now = console->idle_at = now;
    console->csv.interval = CSV_DEFAULT_INTERVAL;
    console->views.max_per_group = DEFAULT_MAX_PER_GROUP;
    console->views.sort = VALUE_RESIDENT;
    console->page.width = DEFAULT_PAGE_WIDTH;
    console->launch = launch;
    if (launch) {
        console->log.path = launch->log_path;
        console->picker.run = launch->run;
    }
    view_stack_show(&console->views, GROUP_SUMMARY, true);
    return console;
}

struct console *console_open(struct source *source, struct launch *launch, int64_t now, struct error *error)
{
    struct console *console = console_new(launch, now);
    if (!source) {
        console_show(console, launch ? SCREEN_LOG : SCREEN_PICKER);
    } else if (!console_attach(console, source, error)) {
        free(console);
        return NULL;
    }
    return console;
}

void console_use_read_options(struct console *console, struct read_options *read_options)
{
    console->read_options = read_options;
}

void console_measure_in_background(struct console *console)
{
    console->in_background = true;
    if (console->session.source)
        source_measure_in_background(console->session.source, true);
}

void console_load_in_background(struct console *console)
{
    console->loads_in_background = true;
}

void console_use_limits(struct console *console, const struct budget_limits *limits)
{
    budget_state_set(&console->views.budget_state, limits);
    console_rebuild(console);
}

bool console_close(struct console *console, struct error *error)
{
    const bool closed = csv_output_stop(&console->csv, error);
    session_close(&console->session);
    session_close(&console->tree);
    view_stack_free(&console->views);
    picker_free(&console->picker);
    page_free(&console->page);
    free(console);
    return closed;
}

void console_say(struct console *console, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(console->message.text, sizeof console->message.text, format, arguments);
    va_end(arguments);
    console->message_is_error = false;
    console->message_expires = console->now + ANSWER_LIFETIME;
}

void console_say_csv_closed(struct console *console)
{
    console_say(console, "the CSV files in %s are complete", console->csv.folder);
}

void console_rebuild(struct console *console)
{
    /* A filter takes effect while it is being typed. */
    const char *typed = console->prompt.open ? command_argument("filter", console->prompt.text) : NULL;
    view_stack_build(&console->views, &console->session, typed ? typed : console->views.filter);
}

void console_read_now(struct console *console)
{
    session_refresh(&console->session, console->now);
    console_rebuild(console);
}

void console_finish_seek(struct console *console)
{
    if (!session_is_seeking(&console->session))
        return;
    session_finish_seek(&console->session);
    console_rebuild(console);
}

static void say_peak(struct console *console)
{
    const struct session *session = &console->session;
    const struct value_text age = format_duration(value_subtract(session->latest.time, session->frozen.time));
    if (session_is_live(session))
        console_say(console, "This is the heap's peak so far, %s ago; P returns to the present.", age.text);
    else
        console_say(console, "This is the heap's peak, %s before the end; P shows the last moment.", age.text);
}

bool console_go_to(struct console *console, struct seek_target target, struct error *error)
{
    const bool done = session_go_to(&console->session, target, error);
    console->message.text[0] = '\0';
    if (done && target.is_peak && !console->scripted)
        say_peak(console);
    console_rebuild(console);
    return done;
}

static bool go_to_rss_peak(struct console *console)
{
    const struct session *session = &console->session;
    struct snapshot highest = {0};
    struct error ignored;
    const bool done = rss_peak_replaces(&session->frozen, &session->latest, session->source, &highest) &&
                      console_go_to(console, (struct seek_target){.time = highest.time}, &ignored);
    if (done) {
        session_finish_seek(&console->session);
        console_rebuild(console);
        console->rss_peak_time = session_snapshot(session)->time;
        console_say(console, "This is the peak of RSS. The heap's peak was mostly untouched; P shows it.");
    }
    snapshot_free(&highest);
    return done;
}

/* The last moment of an ended program comes after its teardown, and so tells little. A user who has gone to some other
 * moment stays there, and so does one who looks at calls, which are a figure of the whole run. */
static void show_peak_once_ended(struct console *console)
{
    const struct session *session = &console->session;
    struct error ignored; /* the last moment then stays */
    if (console->has_shown_end || !session->source || !session_has_ended(session))
        return;
    console->has_shown_end = true;
    if (console->scripted || !session_shows_latest(session) || tree_is_calls(console->views.sort))
        return;
    if (!console->views.anchor.chosen)
        view_stack_rewind(&console->views);
    if (!console_go_to(console, SEEK_TO_PEAK, &ignored) || go_to_rss_peak(console))
        return;
    /* Where they are one moment, the last snapshot has more to show. */
    if (session->frozen.time >= session->latest.time && console_go_to(console, SEEK_TO_END, &ignored))
        console_say(console, "This is the last moment, which is also the heap's peak.");
}

/* A script keeps to the groups, since it may count on their places. */
static void choose_first_views(struct console *console)
{
    const struct session *session = &console->session;
    struct error ignored; /* a view says what it lacks */
    if (source_is_event_log(session->source)) {
        view_stack_hide_all(&console->views);
        console_show_view(console, "stat assets", "", &ignored);
    } else if (!snapshot_is_tracked(&session->latest)) {
        view_stack_hide_all(&console->views);
        if (!console->scripted && tables_find(&session->latest.tables, "mappings", "")) {
            console_show_view(console, "stat llmmappings", "", &ignored);
            /* Its parts are among the mappings. */
            folds_set(&console->views.folds, GROUP_PLATFORM, builtin_row_name(BUILTIN_PROGRAM_SIZE), true);
        }
        view_stack_show(&console->views, GROUP_PLATFORM, true);
    }
}

/* A process may gain the tracker while it is watched, by exec or by attach. */
static void leave_untracked_views(struct console *console)
{
    struct view_stack *views = &console->views;
    const struct open_view *mappings = view_stack_open_view(views, &command_find("stat llmmappings")->view, "");
    if (!mappings || !snapshot_is_tracked(&console->session.latest))
        return;
    view_stack_close_open_view(views, mappings);
    if (views->shown_count == 1 && view_stack_shows(views, GROUP_PLATFORM)) {
        view_stack_show(views, GROUP_SUMMARY, true);
        view_stack_show(views, GROUP_PLATFORM, false);
        view_stack_rewind(views);
    }
}

bool console_attach(struct console *console, struct source *source, struct error *error)
{
    source_use_read_options(source, console->read_options);
    source_measure_in_background(source, console->in_background);
    if (console->loads_in_background)
        source_load_in_background(source, true);
    if (!session_attach(&console->session, source, console->now, error))
        return false;
    session_close(&console->tree);
    console->screen = SCREEN_GROUPS;
    console->refresh_due = console->now + REFRESH_PERIOD;
    choose_first_views(console);
    view_stack_leave_calls(&console->views);
    view_stack_rewind(&console->views);
    console->has_shown_end = false;
    console->rss_peak_time = 0;
    show_peak_once_ended(console);
    console_rebuild(console);
    console->has_shown_scan = false;
    scan_show_unseen(console);
    return true;
}

bool console_shows_rows(const struct console *console)
{
    return console->screen == SCREEN_GROUPS || console->screen == SCREEN_CHART;
}

bool console_shows_page(const struct console *console)
{
    return console->screen >= SCREEN_HELP;
}

void console_fill_page(struct console *console)
{
    struct page *page = &console->page;
    const bool following = console->screen == SCREEN_LOG && page_at_end(page);
    page_clear(page);
    page_fill(console, page);
    page_scroll(page, following ? page->scroll.count : 0);
}

void console_show(struct console *console, enum console_screen screen)
{
    console->screen = screen == SCREEN_GROUPS && !console->session.source ? SCREEN_PICKER : screen;
    page_clear(&console->page);
    console->page.scroll.top = 0;
    console->page.has_choice = false;
    if (console->screen == SCREEN_PICKER)
        picker_scan(&console->picker);
    if (console_shows_page(console))
        console_fill_page(console);
}

static bool page_is_stale(const struct console *console)
{
    /* The log holds still for someone who has scrolled back. */
    if (console->screen == SCREEN_LOG)
        return log_has_news(&console->log) && page_at_end(&console->page);
    return console->screen == SCREEN_WARNINGS || console->screen == SCREEN_MARKS;
}

/* When the program fails or ends at once, the user wants to see why. */
static void show_log_after_failure(struct console *console)
{
    if (!console->launch || console->launch->running || console->end_is_seen)
        return;
    console->end_is_seen = true;
    console->ended_early = console->now - console->opened < EARLY_END;
    if ((console->ended_early || console->launch->failed) && log_has_news(&console->log) &&
        console->screen == SCREEN_GROUPS && !console->prompt.open) {
        console->message.text[0] = '\0';
        console_show(console, SCREEN_LOG);
    }
}

/* Not while the user is busy with something else. */
static void switch_to_better_source(struct console *console)
{
    struct launch *launch = console->launch;
    const bool watching = console->session.source;
    if (!launch || !launch->better_source || console->screen != (watching ? SCREEN_GROUPS : SCREEN_LOG) ||
        console->prompt.open || console->csv.capture || console->tree.source ||
        (session_is_paused(&console->session) && !console->has_shown_end))
        return;
    struct error ignored;
    struct source *source = launch->better_source(launch, watching ? console->session.latest.pid : 0);
    if (source && console_attach(console, source, &ignored) && !snapshot_is_tree(&console->session.latest))
        console_say(console, "The program started %.20s (PID %d), shown here: p switches.",
                    console->session.latest.program, console->session.latest.pid);
}

/* A tree keeps to a share of its own. */
static int64_t refresh_period(const struct console *console, int64_t cost)
{
    if (snapshot_is_tree(&console->session.latest))
        return cost * LIGHT_ONE_IN > REFRESH_PERIOD ? SLOW_REFRESH_PERIOD : REFRESH_PERIOD;
    const int64_t light = smaller(larger(REFRESH_PERIOD, LIGHT_ONE_IN * cost), SLOW_REFRESH_PERIOD);
    return larger(light, BUSY_ONE_IN * cost);
}

static void refresh(struct console *console)
{
    const int64_t began = clock_read(CLOCK_THREAD_CPUTIME_ID);
    switch_to_better_source(console);
    const int64_t read_before = console->session.read_at;
    session_poll(&console->tree);
    session_refresh(&console->tree, console->now);
    const bool was_tracked = snapshot_is_tracked(&console->session.latest);
    session_refresh(&console->session, console->now);
    if (!was_tracked && console->session.read_at != read_before)
        leave_untracked_views(console);
    console->views.is_refresh = true;
    if (console->session.read_at != read_before)
        console_rebuild(console);
    console->views.is_refresh = false;
    show_peak_once_ended(console);
    scan_show_unseen(console);
    log_poll(&console->log);
    show_log_after_failure(console);
    const bool tells_of_relatives = console->launch && !console_has_tree(console);
    if ((tells_of_relatives || console->screen == SCREEN_PICKER) && console->now >= console->scan_due) {
        picker_scan(&console->picker);
        console->scan_due = console->now + SCAN_PERIOD;
    }
    if (page_is_stale(console))
        console_fill_page(console);
    if (!console->message_is_error && console->now >= console->message_expires)
        console->message.text[0] = '\0';

    const int64_t cost = clock_read(CLOCK_THREAD_CPUTIME_ID) - began;
    console->refresh_due = console->now + refresh_period(console, cost);
}

static bool play(struct console *console)
{
    struct session *session = &console->session;
    if (!session->player.playing)
        return false;
    const size_t before = session_position(session);
    session_advance(session, console->now);
    if (session_position(session) != before)
        console_rebuild(console);
    return true;
}

/* Returns whether there is progress to show. */
static bool follow_jobs(struct console *console)
{
    scan_follow(console);
    if (session_poll(&console->session)) {
        console_rebuild(console);
        console->refresh_due = console->now;
    }
    const char *activity;
    const bool is_busy = session_job(&console->session, &activity) != NULL;
    if (!is_busy)
        console->idle_at = console->now;
    return is_busy;
}

bool console_tick(struct console *console, int64_t now)
{
    console->now = now;
    if (console->launch) {
        console->launch->tick(console->launch);
        console->has_quit |= console->asking_to_quit && !console->launch->running;
    }
    if (csv_output_step(&console->csv) && !*console->csv.problem.text)
        console_say_csv_closed(console);
    const bool is_busy = follow_jobs(console), played = play(console);
    if (now < console->refresh_due)
        return is_busy || played;
    refresh(console);
    return true;
}

int64_t console_due(const struct console *console)
{
    int64_t due = console->refresh_due;
    if (console->launch && console->now + LAUNCH_PERIOD < due)
        due = console->now + LAUNCH_PERIOD;
    if (console->session.player.playing && console->now + PLAY_PERIOD < due)
        due = console->now + PLAY_PERIOD;
    const char *activity;
    if (session_job(&console->session, &activity) && console->now + JOB_PERIOD < due)
        due = console->now + JOB_PERIOD;
    if (console->csv.capture && capture_due(console->csv.capture) < due)
        due = capture_due(console->csv.capture);
    return due;
}

bool console_has_quit(const struct console *console)
{
    return console->has_quit;
}
