/* Keys and the prompt: the ways in which a user reaches the command table. */
#include "console/commands/commands.h"
#include "console/state.h"

#include <string.h>

static void show_error(struct console *console, const struct error *error)
{
    console->message = text_format("%s", error->text);
    console->message_is_error = true;
}

static void answer_quit_question(struct console *console, int key)
{
    const bool stop = key == 's' || key == 'S' || key == PRESS_CTRL_C, leave = key == 'l' || key == 'L';
    console->launch->stop_wanted = stop;
    console->has_quit = stop || leave;
    if (key == 'c' || key == 'C' || key == PRESS_ESCAPE)
        console->asking_to_quit = false;
}

void console_press(struct console *console, int key)
{
    struct error error;
    console->message.text[0] = '\0';
    if (console->asking_to_quit)
        answer_quit_question(console, key);
    else if (!command_run_key(console, key, &error))
        show_error(console, &error);
}

const char *console_prompt(const struct console *console)
{
    return console->prompt.open ? console->prompt.text : NULL;
}

void console_prompt_edit(struct console *console, const char *label, const char *text, size_t caret)
{
    struct prompt *prompt = &console->prompt;
    const bool filtering = command_argument("filter", prompt->text) || command_argument("filter", text);
    snprintf(prompt->label, sizeof prompt->label, "%s", label);
    snprintf(prompt->text, sizeof prompt->text, "%s", text);
    prompt->caret = strnlen(prompt->text, caret);

    /* The list belongs to the text that completion left behind. */
    if (strncmp(text, prompt->completion.line, caret) != 0 || strlen(prompt->completion.line) != caret)
        prompt->completion.count = 0;
    if (filtering)
        console_rebuild(console);
}

void console_prompt_finish(struct console *console, const char *line)
{
    struct error error;
    console->prompt.open = false;
    console->prompt.completion.count = 0;
    console_rebuild(console);
    if (line && !command_run_line(console, line, &error))
        show_error(console, &error);
}

const char *console_prompt_complete(struct console *console, const char *text, size_t *start)
{
    struct completion *completion = &console->prompt.completion;
    if (!complete_line(console, text, completion))
        return NULL;
    *start = completion->start;
    return completion->line + completion->start;
}
