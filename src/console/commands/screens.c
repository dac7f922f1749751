/* The commands that open and close screens, and the console itself. */
#include "console/commands/actions.h"
#include "console/commands/commands.h"
#include "console/tree_member_view.h"

/* A screen's own key also closes it. */
static bool toggle_screen(struct console *console, enum console_screen screen)
{
    console_show(console, console->screen == screen ? SCREEN_GROUPS : screen);
    return true;
}

void complete_commands(struct console *console, struct completer *completer)
{
    (void)console;
    for (const struct command *command = commands; command->name; command++)
        complete_add(completer, "%s", command->name);
}

static bool begins_a_command(const char *text)
{
    const struct command *command = commands;
    while (command->name && !command_argument(text, command->name))
        command++;
    return command->name != NULL;
}

bool act_help(struct console *console, const char *argument, struct error *error)
{
    const struct command *command = commands;
    while (*argument && command->name && !command_concerns(command, argument))
        command++;
    if (!command->name)
        return command_unknown(console, argument, error);
    const char *group = command->run == act_stat ? command_argument(command->name, argument) : NULL;
    if (group && *group && !begins_a_command(argument) && !check_group_name(console, group, error))
        return false;

    const bool again = console->screen == SCREEN_HELP && !*argument && !*console->help_topic;
    snprintf(console->help_topic, sizeof console->help_topic, "%s", argument);
    console_show(console, again ? SCREEN_GROUPS : SCREEN_HELP);
    return true;
}

bool act_warnings(struct console *console, const char *argument, struct error *error)
{
    (void)argument, (void)error;
    return toggle_screen(console, SCREEN_WARNINGS);
}

bool act_marks(struct console *console, const char *argument, struct error *error)
{
    (void)argument, (void)error;
    return toggle_screen(console, SCREEN_MARKS);
}

bool act_log(struct console *console, const char *argument, struct error *error)
{
    (void)argument;
    if (!console->log.path)
        return error_set(error, "there is no log: only 'llmtop run' collects a program's output");
    return toggle_screen(console, SCREEN_LOG);
}

bool act_processes(struct console *console, const char *argument, struct error *error)
{
    (void)argument, (void)error;
    return toggle_screen(console, SCREEN_PICKER);
}

bool act_prompt(struct console *console, const char *argument, struct error *error)
{
    (void)error;
    if (console->screen == SCREEN_HELP && command_argument("filter", argument))
        argument = "help ";
    console->prompt.open = true;
    console_prompt_edit(console, ":", argument, PROMPT_SIZE);
    return true;
}

static bool can_go_back(const struct console *console)
{
    return console->screen != (console->session.source ? SCREEN_GROUPS : SCREEN_PICKER) ||
           view_stack_leads_back(&console->views) || console->tree.source;
}

bool act_back(struct console *console, const char *argument, struct error *error)
{
    (void)argument, (void)error;
    struct view_stack *views = &console->views;
    if (console->screen != SCREEN_GROUPS)
        console_show(console, SCREEN_GROUPS);
    else if (*views->filter)
        views->filter[0] = '\0';
    else if (views->calls.shown)
        view_stack_leave_calls(views);
    else if (view_stack_answer(views))
        view_stack_close_answer(views);
    else if (views->back_stack)
        view_stack_return(views);
    else if (console->session.in_past && !(console->tree.source && session_has_ended(&console->session)))
        session_pause(&console->session, false);
    else
        console_leave_member(console);
    console_rebuild(console);
    return true;
}

bool act_close(struct console *console, const char *argument, struct error *error)
{
    if (console->screen == SCREEN_GROUPS && (console->views.calls.shown || console->views.back_stack))
        console->views.filter[0] = '\0';
    return (can_go_back(console) ? act_back : act_quit)(console, argument, error);
}

bool act_quit(struct console *console, const char *argument, struct error *error)
{
    (void)argument, (void)error;
    console->asking_to_quit = console->launch && console->launch->running;
    console->has_quit = !console->asking_to_quit;
    return true;
}
