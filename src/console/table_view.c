#include "console/table_view.h"

#include "base/xalloc.h"
#include "console/commands/actions.h"
#include "console/commands/commands.h"
#include "snapshot/process_table.h"

#include <stdlib.h>
#include <string.h>

bool table_view_takes(const struct table_view *view, const struct table *table)
{
    return view->stem && table_has_stem(table, view->stem);
}

/* A tree's processes tell who held the memory, so they go with it to the peak. */
static const struct snapshot *snapshot_for(const struct open_view *open_view, const struct session *session)
{
    const char *stem = open_view->view->stem;
    return stem && strcmp(stem, PROCESS_TABLE) == 0 ? session_snapshot(session) : session_run_snapshot(session);
}

static bool explain_absence(const struct open_view *open_view, const struct session *session, struct error *error)
{
    struct text subjects = {0};
    const struct tables *tables = &snapshot_for(open_view, session)->tables;
    const char *last = "";
    for (size_t i = 0; i < tables->count; i++) {
        if (table_view_takes(open_view->view, tables->items[i]) && strcmp(tables->items[i]->subject, last) != 0) {
            last = tables->items[i]->subject;
            list_add(&subjects, last);
        }
    }
    if (*subjects.text)
        return error_set(error, "there is no %s '%.100s'; choose from %s", open_view->view->stem, open_view->argument,
                         subjects.text);
    if (session->in_past && !session_runs_to_latest(session) && session->latest.tables.count > 0)
        return error_set(error, "this was not kept for this moment; 'llmtop record' keeps it for every one");
    return error_set(error, "%s", open_view->view->absent);
}

static bool take_tables(struct open_view *open_view, const struct session *session, struct error *error)
{
    const struct tables *tables = &snapshot_for(open_view, session)->tables;
    for (size_t i = 0; i < tables->count; i++)
        if (table_view_takes(open_view->view, tables->items[i]) &&
            (!*open_view->argument || strcmp(tables->items[i]->subject, open_view->argument) == 0))
            tables_add_copy(&open_view->tables, tables->items[i]);
    return open_view->tables.count > 0 || explain_absence(open_view, session, error);
}

static void fill(struct open_view *open_view, const struct session *session)
{
    open_view->started = snapshot_for(open_view, session)->started;
    open_view->time = snapshot_for(open_view, session)->time;
    open_view->read_at = session->read_at;
    tables_reset(&open_view->tables);
    struct error error = {"there is nothing to show"};
    const bool made = open_view->view->make
                          ? open_view->view->make(session, open_view->argument, &open_view->tables, &error)
                          : take_tables(open_view, session, &error);
    if (!made)
        tables_reset(&open_view->tables);
    if (open_view->tables.count > 0)
        error.text[0] = '\0';
    open_view->problem = error;
}

struct open_view *open_view_open(const struct table_view *view, const char *name, const char *argument,
                                 const struct session *session)
{
    struct open_view *open_view = xalloc(1, sizeof *open_view);
    open_view->command = xformat("%s%s%s", name, *argument ? " " : "", argument);
    open_view->view = view;
    open_view->argument = open_view->command + strlen(open_view->command) - strlen(argument);
    fill(open_view, session);
    return open_view;
}

void open_view_close(struct open_view *open_view)
{
    if (open_view) {
        tables_free(&open_view->tables);
        free(open_view->command);
        free(open_view);
    }
}

void open_view_refresh(struct open_view *open_view, const struct session *session)
{
    const struct snapshot *snapshot = snapshot_for(open_view, session);
    const bool moved =
        snapshot->time != open_view->time ||
        (session->read_at != open_view->read_at && (session_shows_peak(session) || !session_is_paused(session)));
    if (snapshot->started != open_view->started || (moved && !open_view->view->held))
        fill(open_view, session);
}

bool open_view_is_answer(const struct open_view *open_view)
{
    return open_view && !command_argument("stat", open_view->command);
}

bool open_view_is(const struct open_view *open_view, const struct table_view *view, const char *argument)
{
    return open_view && open_view->view == view && (!argument || strcmp(open_view->argument, argument) == 0);
}
