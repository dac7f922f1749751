/* The columns of the groups, and which of them fit a window. One thread at a time. */
#ifndef CONSOLE_VIEWS_COLUMNS_H
#define CONSOLE_VIEWS_COLUMNS_H

#include "console/view_stack.h"
#include "snapshot/format.h"

struct column {
    const char *title;
    const char *name; /* as in `sort NAME` */
    enum row_value figure;
    int width;      /* at least, with the space before it */
    int importance; /* a narrow window drops the lowest first */
    bool is_change, is_count;
};

/* From left to right. */
extern const struct column figure_columns[VALUE_COUNT];

/* Widths, from left to right. That of a column which is left out is 0. */
struct layout {
    int name, figures[VALUE_COUNT], share, trend;
};

enum { INDENT_WIDTH = 2, COLUMN_GAP = 2 };

bool column_is_used(const struct column *column, const struct tree *tree);

/* What a line shows in the column: nothing if it has no such figure. */
struct value_text column_text(const struct column *column, const struct line *line, enum unit unit);

/* `room` holds the text if the line does not. */
const char *line_label(const struct line *line, struct value_text *room);

/* Whether the line is a function's, in a group or a call tree. */
bool line_is_function(const struct line *line);

/* NULL unless the line is a row whose figures may be too low. */
const struct gap *line_gap(const struct line *line);

int line_indent(const struct line *line);

/* A call's file and line, without the folders; or "". */
const char *line_place(const struct line *line);

/* A tag's whole path, or the name of a library or function. */
struct error line_title(const struct line *line);

/* No number is ever wider than its column. */
struct layout layout_fit(const struct view_stack *views, int width);

/* With every column and whole names, however wide that is. */
struct layout layout_unlimited(const struct view_stack *views);

int layout_width(const struct layout *layout);

#endif
