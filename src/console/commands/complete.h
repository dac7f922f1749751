/* Completion and suggestions, from the phrases that the command table allows. One thread at a time. */
#ifndef CONSOLE_COMMANDS_COMPLETE_H
#define CONSOLE_COMMANDS_COMPLETE_H

#include "console/console.h"

enum { PHRASE_SIZE = 250, MAX_CANDIDATES = 64 };

struct completion {
    char line[PROMPT_SIZE]; /* the text, completed as far as is certain */
    size_t start;           /* of its last word */
    char candidates[MAX_CANDIDATES][PHRASE_SIZE];
    size_t count;
};

/* Returns whether anything fits. */
bool complete_line(struct console *console, const char *text, struct completion *completion);

/* Finds the phrase that `text` is most likely a typo for. */
bool complete_nearest(struct console *console, const char *text, char nearest[PHRASE_SIZE]);

/* A command lists its arguments by calling complete_add for each. */
struct completer;
__attribute__((format(printf, 2, 3))) void complete_add(struct completer *completer, const char *format, ...);

/* What has been typed after that command's name; NULL if the text is about another. */
const char *complete_typed_argument(const struct completer *completer);

#endif
