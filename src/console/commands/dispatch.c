/* From a line or a key to a row of the command table. */
#include "console/commands/actions.h"
#include "console/commands/commands.h"
#include "console/state.h"

#include <ctype.h>
#include <string.h>

static const char *skip_spaces(const char *text)
{
    return text + strspn(text, " \t");
}

const char *command_argument(const char *name, const char *line)
{
    const bool is_variable = strchr(name, '.') != NULL;
    for (line = skip_spaces(line); *name; name++) {
        if (*name == ' ' && isblank((unsigned char)*line))
            line = skip_spaces(line);
        else if (strncasecmp(name, line++, 1) != 0)
            return NULL;
    }
    if (is_variable && *skip_spaces(line) == '=')
        return skip_spaces(skip_spaces(line) + 1);
    return !*line || isblank((unsigned char)*line) ? skip_spaces(line) : NULL;
}

const struct command *command_find(const char *line)
{
    const struct command *longest = NULL;
    for (const struct command *command = commands; command->name; command++)
        if (command_argument(command->name, line) && (!longest || strlen(command->name) > strlen(longest->name)))
            longest = command;
    return longest;
}

bool command_concerns(const struct command *command, const char *topic)
{
    return command_argument(topic, command->name) || command == command_find(topic);
}

bool command_unknown(struct console *console, const char *text, struct error *error)
{
    struct text followers = {0};
    char nearest[PHRASE_SIZE];
    for (const struct command *command = commands; command->name; command++)
        if (command_argument(text, command->name))
            list_add(&followers, text_format("'%s'", command->name).text);
    if (*followers.text)
        return error_set(error, "'%s' is only the start of a command: %s", text, followers.text);
    if (complete_nearest(console, text, nearest))
        return error_set(error, "unknown command '%.200s'; did you mean '%s'?", text, nearest);
    return error_set(error, "unknown command '%.200s'; 'help' lists the commands", text);
}

static bool run(struct console *console, const struct command *command, const char *argument, struct error *error)
{
    const unsigned needs = command->needs | (command_has_view(command) ? NEEDS_GROUPS : 0);
    if (*argument && !command->arguments)
        return error_set(error, "'%s' takes no argument", command->name);
    if (!*argument && command->arguments && *command->arguments != '[')
        return error_set(error, "'%s' needs an argument: %s %s", command->name, command->name, command->arguments);
    if (needs & NEEDS_TERMINAL && console->scripted)
        return error_set(error, "'%s' needs the interactive console; open it with 'llmtop TARGET'", command->name);
    if (needs & (NEEDS_TARGET | NEEDS_GROUPS) && !console->session.source)
        return error_set(error, "'%s' needs a process; choose one with Enter, or 'attach PID'", command->name);

    const bool done =
        command->run ? command->run(console, argument, error) : act_view(console, command, argument, error);
    if (needs & NEEDS_GROUPS) {
        if (done && !console_shows_rows(console))
            console->screen = SCREEN_GROUPS;
        console_rebuild(console); /* also after a failure, since a file that cannot be read goes to its last moment */
    }
    return done;
}

bool command_run_line(struct console *console, const char *line, struct error *error)
{
    char text[PROMPT_SIZE];
    line = skip_spaces(line);
    size_t length = strlen(line);
    while (length > 0 && isblank((unsigned char)line[length - 1]))
        length--;
    if (length == 0)
        return true;
    if (length >= sizeof text)
        return error_set(error, "the command is too long; the limit is %zu bytes", sizeof text - 1);
    memcpy(text, line, length);
    text[length] = '\0';

    const struct command *longest = command_find(text);
    if (!longest)
        return command_unknown(console, text, error);
    return run(console, longest, command_argument(longest->name, text), error);
}

bool command_run_key(struct console *console, int key, struct error *error)
{
    for (const struct command *command = commands; command->name; command++)
        for (const struct binding *binding = command->keys; binding->key; binding++)
            if (binding->key == key)
                return run(console, command, binding->argument, error);
    return true;
}
