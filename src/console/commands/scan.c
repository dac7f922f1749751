#include "console/commands/scan.h"

#include "attribution/rules.h"
#include "console/commands/actions.h"
#include "console/commands/commands.h"
#include "console/state.h"
#include "scan/tables/overview.h"
#include "scan/tables/scan_tables.h"
#include "snapshot/format.h"
#include "source/source_scan.h"

#include <string.h>

#define OVERVIEW "stat llmscan"

enum { OVERVIEW_ROWS = 3, MOST_PATHS = 20 };

static bool shows_a_scan(const struct view_stack *views)
{
    for (const struct shown *shown = views->shown; shown < views->shown + views->shown_count; shown++) {
        const char *stem = shown->open_view ? shown->open_view->view->stem : NULL;
        if (stem && strncmp(stem, SCAN_STEM, strlen(SCAN_STEM)) == 0)
            return true;
    }
    return false;
}

static bool show_overview(struct console *console, struct error *error)
{
    if (!command_run_line(console, "stat only llmscan", error))
        return false;
    view_stack_select_first_link(&console->views);
    return true;
}

void scan_show_unseen(struct console *console)
{
    const struct session *session = &console->session;
    if (console->has_shown_scan || console->scripted || !session->source || session_is_live(session) ||
        !scan_table(&session->latest.tables, SCAN_STEM))
        return;
    console->has_shown_scan = true;
    struct error ignored; /* the groups then stay */
    if (console->screen == SCREEN_GROUPS && !console->views.anchor.chosen && session_runs_to_latest(session))
        show_overview(console, &ignored);
}

/* A user who has gone on to another screen or moment is left there. */
static bool finish(struct console *console, struct error *error)
{
    struct session *session = &console->session;
    if (!source_scan_end(session->source, error))
        return false;
    console_read_now(console);
    console->has_shown_scan = true;
    if (console->scripted)
        return shows_a_scan(&console->views) || console_show_view(console, OVERVIEW, "", error);
    const struct value_text pause = format_time_in_words(scan_time(source_scan_tables(session->source), "Pause"));
    if (console->screen != SCREEN_GROUPS || !session_shows_latest(session)) {
        console_say(console, "The scan is done; in the present, '" OVERVIEW "' shows it.");
        return true;
    }
    const bool shown = shows_a_scan(&console->views) || show_overview(console, error);
    console_say(console, "The program stood still for %s. Scan again later to see what grows.", pause.text);
    return shown;
}

static bool cancel(struct console *console, struct error *error)
{
    struct job *job = source_scan_job(console->session.source);
    if (!job)
        return error_set(error, "no scan is under way; 'scan' begins one");
    job_cancel(job);
    console_say(console, "The scan is being cancelled.");
    return true;
}

bool act_scan(struct console *console, const char *argument, struct error *error)
{
    if (is_word(argument, "cancel"))
        return cancel(console, error);
    if (*argument)
        return error_set(error, "'scan' takes 'cancel' or nothing, not '%.100s'; 'attach PID' watches another process",
                         argument);
    console_finish_seek(console);
    if (!source_scan_begin(console->session.source, &(struct scan_options){0}, error))
        return false;
    return !console->scripted || finish(console, error);
}

void scan_follow(struct console *console)
{
    const struct job *job = console->session.source ? source_scan_job(console->session.source) : NULL;
    if (!job || job_poll(job) != JOB_DONE || session_is_seeking(&console->session))
        return;
    const bool cancelled = job->cancelled;
    struct error error;
    if (!finish(console, &error)) {
        console_say(console, "%s", cancelled ? "The scan was cancelled." : error.text);
        console->message_is_error = !cancelled;
    }
    console->refresh_due = console->now;
}

bool make_scan_overview(const struct session *session, const char *argument, struct tables *tables, struct error *error)
{
    (void)argument;
    const struct overview_options options = {.rows = OVERVIEW_ROWS};
    return scan_overview_add(tables, &session_run_snapshot(session)->tables, &options) || error_set(error, NO_SCAN);
}

/* As sentences, since a column would cut a long path short. */
static bool add_paths_to(struct tables *tables, const struct table *paths, const char *glob, struct error *error)
{
    if (!paths)
        return error_set(error, "without the tracker blocks have no function; 'attach', and 'scan' again later");
    struct table *table = TABLE_ADD(tables, .name = "paths", .title = "Paths", .description = paths->description,
                                    .window = paths->window);
    size_t found = 0;
    for (size_t i = 0; i < paths->row_count && found < MOST_PATHS; i++) {
        const struct table_row *row = paths->rows[i];
        if (!glob_matches(glob, row->name))
            continue;
        found++;
        table_say(table, "%s has %s reachable, as through: %s", row->label,
                  format_bytes((double)scan_value(row, "bytes"), "").text, scan_text(row, "path"));
    }
    table_say(table, "%s", paths->caption);
    return found > 0 ||
           error_set(error, "the scan found no reachable block of '%.100s'; 'stat llmholders' lists the functions",
                     glob);
}

bool make_holders(const struct session *session, const char *argument, struct tables *tables, struct error *error)
{
    const struct tables *from = &session_run_snapshot(session)->tables;
    const struct table *holders = scan_table(from, SCAN_HOLDERS), *paths = scan_table(from, SCAN_PATHS);
    if (!holders)
        return error_set(error, NO_SCAN);
    if (*argument)
        return add_paths_to(tables, paths, argument, error);
    tables_add_copy(tables, holders);
    if (paths)
        tables_add_copy(tables, paths);
    return true;
}
