/* The parts of the screen. Each draws from the console's state and changes none of it. */
#ifndef CONSOLE_VIEWS_VIEWS_H
#define CONSOLE_VIEWS_VIEWS_H

#include "console/state.h"
#include "console/views/columns.h"

/* view_header.c: one row each */
void view_title(const struct console *console, struct pen pen);
void view_totals(const struct console *console, struct pen pen);
void view_bar(const struct console *console, struct pen pen);
void view_tabs(const struct console *console, struct pen pen);

/* Draws "rows 1-13/40" at the pen's far end. */
void view_position(const struct scroll *scroll, enum style style, struct pen *pen);

struct bar_legend {
    const char *row; /* in the Default group */
    enum style style;
};

extern const struct bar_legend bar_legends[BAR_PART_COUNT];

/* False for Android's part where there are no such rows. */
bool bar_has_part(const struct console *console, enum bar_part part);

/* view_table.c: one row each */
void view_pinned(const struct console *console, const struct layout *layout, struct pen pen);
void view_line(const struct console *console, const struct layout *layout, const struct line *line, struct pen pen);

/* A row's indent, its sign of folding and its label. */
void view_name(const struct console *console, const struct line *line, enum style style, struct pen pen);

/* view_sheet.c: the same for the lines of tables, and the status line of one of their rows */
void view_table_pinned(const struct console *console, const struct line *line, struct pen pen);
void view_table_line(const struct console *console, const struct line *line, struct pen pen);
void view_table_status(const struct console *console, const struct line *line, struct pen pen);

/* The width in which either of the first two is whole. A graph takes the usual one. */
int view_table_width(const struct line *line, bool pinned, int usual);

/* view_graph.c: one row, counted from the bottom; that above the highest is the caption */
void view_graph(const struct console *console, const struct table_series *series, int row, int height, struct pen pen);

/* view_chart.c: the cursor's row, on the rows from y up to `end` */
void view_chart(const struct console *console, struct grid *grid, int y, int end);

/* view_replay.c: the position bar, where there is one */
bool view_has_replay(const struct console *console);
void view_replay(const struct console *console, struct pen pen);

/* view_status.c: the cursor's line in full, and the program's latest mark */
void view_status(const struct console *console, struct pen pen);

/* view_footer.c: draws from the bottom up, on rows from `top` on. Returns the first row that it used. */
int view_footer(const struct console *console, struct grid *grid, int top);

#endif
