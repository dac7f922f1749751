#include "console/commands/complete.h"

#include "console/commands/actions.h"
#include "console/commands/commands.h"

#include <ctype.h>
#include <stdarg.h>
#include <string.h>
#include <strings.h>

struct completer {
    const char *command;
    char typed[PHRASE_SIZE]; /* with single spaces */
    void (*take)(struct completer *completer, const char *phrase);

    struct completion *completion;
    size_t common; /* how much all candidates begin with, also those past the list's end */
    char nearest[PHRASE_SIZE];
    size_t distance;
};

void complete_add(struct completer *completer, const char *format, ...)
{
    char phrase[PHRASE_SIZE];
    const size_t used = (size_t)snprintf(phrase, sizeof phrase, "%s ", completer->command);
    va_list arguments;
    va_start(arguments, format);
    const int length = vsnprintf(phrase + used, sizeof phrase - used, format, arguments);
    va_end(arguments);
    if ((size_t)length < sizeof phrase - used)
        completer->take(completer, phrase);
}

const char *complete_typed_argument(const struct completer *completer)
{
    return command_argument(completer->command, completer->typed);
}

/* In a synopsis such as "[LINES|page|restore]" the words in small letters stand for themselves. */
static void complete_literals(struct completer *completer, const char *synopsis)
{
    while (*synopsis) {
        const size_t length = strcspn(synopsis, "[|]");
        if (islower((unsigned char)synopsis[*synopsis == '-']))
            complete_add(completer, "%.*s", (int)length, synopsis);
        synopsis += length ? length : 1;
    }
}

static void list_phrases(struct console *console, struct completer *completer, const char *text)
{
    size_t used = 0;
    for (; *text && used + 1 < sizeof completer->typed; text++)
        if (*text != ' ' || (used > 0 && completer->typed[used - 1] != ' '))
            completer->typed[used++] = *text;

    for (const struct command *command = commands; command->name; command++) {
        completer->command = command->name;
        completer->take(completer, command->name);
        if (command->complete)
            command->complete(console, completer);
        else if (command->arguments)
            complete_literals(completer, command->arguments);
        if (command->arguments && !command->complete)
            complete_view_subjects(console, &command->view, completer);
    }
}

static size_t last_word(const char *text)
{
    const char *space = strrchr(text, ' ');
    return space ? (size_t)(space + 1 - text) : 0;
}

static void take_candidate(struct completer *completer, const char *phrase)
{
    struct completion *completion = completer->completion;
    if (strncasecmp(phrase, completer->typed, strlen(completer->typed)) != 0)
        return;
    const char *word = phrase + last_word(completer->typed);
    const size_t length = strcspn(word, " ");
    if (completion->count == 0)
        completer->common = length;
    while (completion->count > 0 && strncasecmp(completion->candidates[0], word, completer->common) != 0)
        completer->common--;
    if (completion->count == MAX_CANDIDATES)
        return;
    char *candidate = completion->candidates[completion->count];
    snprintf(candidate, PHRASE_SIZE, "%.*s", (int)length, word);
    for (size_t i = 0; i < completion->count; i++)
        if (strcmp(completion->candidates[i], candidate) == 0)
            return;
    completion->count++;
}

bool complete_line(struct console *console, const char *text, struct completion *completion)
{
    struct completer completer = {.take = take_candidate, .completion = completion};
    memset(completion, 0, sizeof *completion);
    list_phrases(console, &completer, text);
    if (completion->count == 0)
        return false;

    const char *first = completion->candidates[0];
    const size_t common = completer.common;
    const bool is_whole = completion->count == 1 && (common == 0 || !strchr("/:=", first[common - 1]));
    completion->start = last_word(text);
    return snprintf(completion->line, sizeof completion->line, "%.*s%.*s%s", (int)completion->start, text, (int)common,
                    first, is_whole ? " " : "") < PROMPT_SIZE;
}

/* The insertions, deletions, replacements and swaps of neighbours that turn `a` into `b`. */
static size_t edit_distance(const char *a, size_t a_length, const char *b, size_t b_length)
{
    uint8_t costs[PHRASE_SIZE][PHRASE_SIZE];
    for (size_t i = 0; i <= a_length; i++) {
        for (size_t j = 0; j <= b_length; j++) {
            if (i == 0 || j == 0) {
                costs[i][j] = (uint8_t)(i + j);
                continue;
            }
            int best = costs[i - 1][j - 1] + (strncasecmp(&a[i - 1], &b[j - 1], 1) != 0);
            if (costs[i - 1][j] < best)
                best = costs[i - 1][j] + 1;
            if (costs[i][j - 1] < best)
                best = costs[i][j - 1] + 1;
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1] && costs[i - 2][j - 2] < best)
                best = costs[i - 2][j - 2] + 1;
            costs[i][j] = (uint8_t)best;
        }
    }
    return costs[a_length][b_length];
}

/* Compares the phrase with as many typed words as it has, since the rest may be an argument. Typing only its end, such
 * as "llmfull" or "MaxPerGroup", counts as one typo. Of two phrases at the same distance, the longer wins. */
static void take_if_nearer(struct completer *completer, const char *phrase)
{
    const char *typed = completer->typed;
    const size_t length = strlen(phrase);
    size_t compared = strcspn(typed, " ");
    for (const char *space = strchr(phrase, ' '); space && typed[compared]; space = strchr(space + 1, ' '))
        compared += 1 + strcspn(typed + compared + 1, " ");

    size_t distance = edit_distance(typed, compared, phrase, length);
    const size_t first = strcspn(typed, " ");
    if (first >= 3 && first < length && strncasecmp(phrase + length - first, typed, first) == 0)
        distance = 1;
    if (distance == 0 || distance > 1 + compared / 3 || distance >= compared)
        return;
    if (!*completer->nearest || distance < completer->distance ||
        (distance == completer->distance && strncmp(phrase, completer->nearest, strlen(completer->nearest)) == 0)) {
        completer->distance = distance;
        snprintf(completer->nearest, PHRASE_SIZE, "%s", phrase);
    }
}

bool complete_nearest(struct console *console, const char *text, char nearest[PHRASE_SIZE])
{
    struct completer completer = {.take = take_if_nearer};
    list_phrases(console, &completer, text);
    return snprintf(nearest, PHRASE_SIZE, "%s", completer.nearest) > 0;
}
