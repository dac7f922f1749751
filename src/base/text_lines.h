/* A file that users write, with one entry a line and # comments. Any thread. */
#ifndef BASE_TEXT_LINES_H
#define BASE_TEXT_LINES_H

#include "base/error.h"

/* Gets a line that is not empty, without its comment and the blanks around it, and may change it. */
typedef bool line_parser(void *context, char *line, struct error *error);

/* Uses up `text`, from text_file_read. A failure names `path` and as many bad lines as fit. */
bool text_lines_parse(char *text, const char *path, line_parser *parse, void *context, struct error *error);

/* Takes the blanks off both ends, in place. */
char *text_trim(char *text);

#endif
