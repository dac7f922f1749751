#include "base/text_lines.h"

#include <string.h>

#define BLANKS " \t"

char *text_trim(char *text)
{
    text += strspn(text, BLANKS);
    for (char *end = text + strlen(text); end > text && strchr(BLANKS, end[-1]);)
        *--end = '\0';
    return text;
}

/* A # inside a word is no comment: C++ has {lambda#1}. */
static void drop_comment(char *line)
{
    for (char *at = line; (at = strchr(at, '#')); at++) {
        if (at == line || strchr(BLANKS, at[-1])) {
            *at = '\0';
            return;
        }
    }
}

/* Adds the complaint if it fits whole, with room left to count those that do not. */
static bool add_complaint(struct error *error, size_t number, const struct error *cause)
{
    const struct error before = *error;
    if (strlen(before.text) + strlen(cause->text) + sizeof ". Line 1234567: . Further bad lines: 1234567" >
        sizeof error->text)
        return false;
    error_set(error, "%s. Line %zu: %s", before.text, number, cause->text);
    return true;
}

bool text_lines_parse(char *text, const char *path, line_parser *parse, void *context, struct error *error)
{
    size_t bad = 0, unreported = 0;
    for (size_t number = 1; text; number++) {
        struct error cause;
        char *line = strsep(&text, "\n");
        drop_comment(line);
        line = text_trim(line);
        if (!*line || parse(context, line, &cause))
            continue;
        if (bad++ == 0)
            error_set(error, "%s:%zu: %s", path, number, cause.text);
        else if (unreported > 0 || !add_complaint(error, number, &cause))
            unreported++;
    }
    if (unreported > 0) {
        const struct error reported = *error;
        error_set(error, "%s. Further bad lines: %zu", reported.text, unreported);
    }
    return bad == 0;
}
