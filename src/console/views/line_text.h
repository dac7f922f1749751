/* What a line is called, and where its name stands. Any thread. */
#ifndef CONSOLE_VIEWS_LINE_TEXT_H
#define CONSOLE_VIEWS_LINE_TEXT_H

#include "base/text.h"
#include "session/tree/tree.h"
#include "snapshot/format.h"

enum { INDENT_WIDTH = 2, COLUMN_GAP = 2 };

/* `room` holds the text if the line does not. */
const char *line_label(const struct line *line, struct value_text *room);

/* A tag's whole path, or the name of a library or function. */
struct text line_title(const struct line *line);

/* A call's file and line, without the folders; or "". */
const char *line_place(const struct line *line);

/* What follows a function that has no name, as in " under main"; else empty. */
struct text line_caller(const struct line *line);

int line_indent(const struct line *line);

/* Of the indent, the fold sign, the label and the place. */
int line_name_width(const struct line *line);

/* Whether the line is a function's, in a group or a call tree. */
bool line_is_function(const struct line *line);
bool line_is_over_budget(const struct line *line);

/* NULL unless the line is a row whose values may be too low. */
const struct gap *line_gap(const struct line *line);

#endif
