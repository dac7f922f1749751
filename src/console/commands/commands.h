/* The one table of commands, which drives keys, the prompt, completion, help and llmtop exec. One thread at a time. */
#ifndef CONSOLE_COMMANDS_COMMANDS_H
#define CONSOLE_COMMANDS_COMMANDS_H

#include "console/commands/complete.h"
#include "console/table_view.h"

enum command_need {
    NEEDS_TARGET = 1 << 0,   /* a process or a recording */
    NEEDS_TERMINAL = 1 << 1, /* so llmtop exec refuses it */
    NEEDS_GROUPS = 1 << 2,   /* it changes the groups, so it leaves the picker or a page */
};

struct binding {
    int key;
    const char *argument;
    const char *help; /* NULL: the key joins the help line of the key before, or the command's if it is first */
};

enum { MAX_BINDINGS = 10 };

struct command {
    const char *topic;     /* begins a section of the help */
    const char *name;      /* one word or several */
    const char *arguments; /* a synopsis, in brackets if they may be left out; NULL if it takes none */
    const char *help;
    const char *details; /* for `help COMMAND`, or NULL */
    unsigned needs;
    struct binding keys[MAX_BINDINGS + 1];

    /* `argument` is the rest of the line, without spaces at its ends. */
    bool (*run)(struct console *console, const char *argument, struct error *error);

    /* Lists the arguments to complete, where the synopsis does not spell them out. */
    void (*complete)(struct console *console, struct completer *completer);

    struct table_view view; /* which a command with no `run` shows */
};

/* Ends with a row that has no name. */
extern const struct command commands[];

/* The command with the longest name that begins the line, or NULL. */
const struct command *command_find(const char *line);

static inline bool command_has_view(const struct command *command)
{
    return command->view.stem || command->view.make;
}

/* What follows `name` in the line, or NULL if the line begins otherwise. Letter case and extra spaces do not matter. */
const char *command_argument(const char *name, const char *line);

/* Whether `help TOPIC` is about this command: the topic begins its name, or would run it. */
bool command_concerns(const struct command *command, const char *topic);

/* A failure leaves the console as it was. An empty line and a key with no command do nothing. */
bool command_run_line(struct console *console, const char *line, struct error *error);
bool command_run_key(struct console *console, int key, struct error *error);

/* Sets the error: `text` is no command, and what may have been meant. Returns false. */
bool command_unknown(struct console *console, const char *text, struct error *error);

#endif
