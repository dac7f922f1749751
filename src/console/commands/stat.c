/* The commands that show and hide groups and views. */
#include "console/commands/actions.h"
#include "console/commands/commands.h"
#include "console/panels.h"
#include "console/state.h"
#include "source/source_demands.h"

#include <string.h>

enum stat_change { SHOW, HIDE, TOGGLE, ALONE };

static const struct command *stat_command(void)
{
    return command_find("stat");
}

/* The subject of one of the view's tables, in any letter case unless one matches exactly; or NULL. */
static const char *find_subject(const struct console *console, const struct table_view *view, const char *name)
{
    const struct tables *tables = &session_run_snapshot(&console->session)->tables;
    const char *found = NULL;
    for (size_t i = 0; i < tables->count; i++) {
        const char *subject = tables->items[i]->subject;
        if (table_view_takes(view, tables->items[i]) && is_word(name, subject) &&
            (!found || strcmp(subject, name) == 0))
            found = subject;
    }
    /* An open view must be closable even after its subject has gone. */
    for (const struct shown *shown = console->views.shown;
         !found && shown < console->views.shown + console->views.shown_count; shown++)
        if (shown->open_view && shown->open_view->view == view && is_word(name, shown->open_view->argument))
            found = shown->open_view->argument;
    return found;
}

void complete_view_subjects(struct console *console, const struct table_view *view, struct completer *completer)
{
    const struct tables *tables = &session_run_snapshot(&console->session)->tables;
    for (size_t i = 0; i < tables->count; i++)
        if (table_view_takes(view, tables->items[i]) && *tables->items[i]->subject)
            complete_add(completer, "%s", tables->items[i]->subject);
}

/* NAME, if the command is `stat NAME` and has a view; else NULL. */
static const char *view_name_of(const struct command *command)
{
    const char *name = command_argument("stat", command->name);
    return name && *name && command_has_view(command) ? name : NULL;
}

void complete_groups(struct console *console, struct completer *completer)
{
    for (size_t i = 0; i < GROUP_COUNT; i++)
        complete_add(completer, "%s", panels[i].name);
    for (const struct command *command = commands; command->name; command++)
        if (view_name_of(command))
            complete_add(completer, "%s", view_name_of(command));
    complete_view_subjects(console, &stat_command()->view, completer);
}

static bool first_of_its_subject(const struct table_view *view, const struct tables *tables, size_t index)
{
    for (size_t i = 0; i < index; i++)
        if (table_view_takes(view, tables->items[i]) &&
            strcmp(tables->items[i]->subject, tables->items[index]->subject) == 0)
            return false;
    return table_view_takes(view, tables->items[index]);
}

static bool unknown_group(struct console *console, const char *name, struct error *error)
{
    const struct tables *tables = &session_run_snapshot(&console->session)->tables;
    char line[PHRASE_SIZE], nearest[PHRASE_SIZE];
    struct text names = {0};
    for (size_t i = 0; i < tables->count; i++)
        if (first_of_its_subject(&stat_command()->view, tables, i))
            list_add(&names, tables->items[i]->subject);
    for (size_t i = 0; i < GROUP_COUNT; i++)
        list_add(&names, panels[i].name);
    snprintf(line, sizeof line, "stat %s", name);
    if (complete_nearest(console, line, nearest) && strncmp(nearest, "stat ", strlen("stat ")) == 0)
        return error_set(error, "unknown group '%.100s'; did you mean '%s'? The groups are %s", name, nearest,
                         names.text);
    return error_set(error, "unknown group '%.100s'; the groups are %s", name, names.text);
}

bool check_group_name(struct console *console, const char *name, struct error *error)
{
    return panel_named(name) || find_subject(console, &stat_command()->view, name) ||
           unknown_group(console, name, error);
}

static void show_groups(struct console *console, enum stat_change change)
{
    view_stack_leave_calls(&console->views);
    console->screen = SCREEN_GROUPS;
    if (change == ALONE)
        view_stack_hide_all(&console->views);
}

static bool change_group(struct console *console, enum group_id group, enum stat_change change)
{
    const bool shown = change == TOGGLE ? !view_stack_shows(&console->views, group) : change != HIDE;
    show_groups(console, change);
    view_stack_show(&console->views, group, shown);
    console_rebuild(console);
    if (shown)
        view_stack_reveal(&console->views, group);
    return true;
}

/* What a running program lacks may yet come, so on a screen the view stays open and says why it is empty. */
static bool may_wait(const struct console *console, const struct open_view *open_view)
{
    return !console->scripted && session_is_live(&console->session) && open_view->view->stem && !*open_view->argument;
}

static bool change_view(struct console *console, const struct command *command, const char *argument,
                        enum stat_change change, struct error *error)
{
    struct view_stack *views = &console->views;
    const char *subject = command->view.stem ? find_subject(console, &command->view, argument) : NULL;
    argument = subject ? subject : argument;
    const struct open_view *shown = view_stack_open_view(views, &command->view, argument);
    if (change == HIDE || (change == TOGGLE && shown && !command->view.held)) {
        show_groups(console, change);
        view_stack_close_open_view(views, shown);
        return true;
    }
    if (command->view.single && !console->scripted)
        shown = view_stack_open_view(views, &command->view, NULL);

    struct open_view *open_view = open_view_open(&command->view, command->name, argument, &console->session);
    if (*open_view->problem.text && !may_wait(console, open_view))
        *error = open_view->problem;
    else if (view_stack_is_full(views) && !shown && change != ALONE)
        error_set(error, "no more than %d views can be shown; hide some, as with 'stat none'", MAX_OPEN_VIEWS);
    else {
        if (open_view_is_answer(open_view))
            view_stack_note_question(views);
        if (!shown && !console->scripted && open_view_is_answer(open_view))
            shown = view_stack_answer(views);
        view_stack_close_open_view(views, shown);
        show_groups(console, change);
        view_stack_add(views, open_view);
        console_rebuild(console);
        view_stack_reveal_open_view(views, open_view);
        return true;
    }
    open_view_close(open_view);
    return false;
}

bool console_show_view(struct console *console, const char *name, const char *argument, struct error *error)
{
    return change_view(console, command_find(name), argument, SHOW, error);
}

bool act_view(struct console *console, const struct command *command, const char *argument, struct error *error)
{
    return change_view(console, command, argument, view_name_of(command) ? TOGGLE : SHOW, error);
}

/* A name means a built-in group, else a view, else the program's stat group; `programs_first` puts that first. */
static bool change_named(struct console *console, const char *name, bool programs_first, enum stat_change change,
                         struct error *error)
{
    const bool is_programs = find_subject(console, &stat_command()->view, name) != NULL;
    if (!(is_programs && programs_first)) {
        if (panel_named(name) && change != HIDE && !source_has_memory(console->session.source, error))
            return false;
        if (panel_named(name))
            return change_group(console, panel_named(name)->group, change);
        for (const struct command *command = commands; command->name; command++) {
            const char *argument = view_name_of(command) ? command_argument(view_name_of(command), name) : NULL;
            if (argument && (!*argument || command->arguments))
                return change_view(console, command, argument, change, error);
        }
    }
    return is_programs ? change_view(console, stat_command(), name, change, error)
                       : unknown_group(console, name, error);
}

bool act_stat(struct console *console, const char *argument, struct error *error)
{
    return change_named(console, argument, false, TOGGLE, error);
}

bool act_stat_only(struct console *console, const char *argument, struct error *error)
{
    return change_named(console, argument, false, ALONE, error);
}

bool act_stat_show(struct console *console, const char *argument, struct error *error)
{
    return change_named(console, argument, true, SHOW, error);
}

bool act_stat_hide(struct console *console, const char *argument, struct error *error)
{
    return change_named(console, argument, true, HIDE, error);
}

bool act_stat_none(struct console *console, const char *argument, struct error *error)
{
    (void)argument, (void)error;
    show_groups(console, ALONE);
    return true;
}
