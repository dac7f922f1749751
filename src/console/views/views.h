/* The parts of the screen. Each draws from the console's state and changes none of it. One thread at a time. */
#ifndef CONSOLE_VIEWS_VIEWS_H
#define CONSOLE_VIEWS_VIEWS_H

#include "console/state.h"
#include "console/views/columns.h"

/* header.c: one row each */
void view_title(const struct console *console, struct pen pen);
void view_totals(const struct console *console, struct pen pen);
void view_bar(const struct console *console, struct pen pen);

/* tabs.c: the groups and views that are shown, and those that a key shows */
void view_tabs(const struct console *console, struct pen pen);

/* Draws "rows 1-13/40" at the pen's far end. */
void view_position(const struct scroll *scroll, enum style style, struct pen *pen);

struct bar_legend {
    enum builtin_row row; /* in the Default group; none for Android's rows together */
    enum style style;
};

extern const struct bar_legend bar_legends[BAR_PART_COUNT];

const char *bar_part_name(enum bar_part part);

/* False for Android's part where there are no such rows. */
bool bar_has_part(const struct console *console, enum bar_part part);

/* lines.c: one row each */
void view_pinned(const struct console *console, struct pen pen);
void view_line(const struct console *console, const struct line *line, struct pen pen);
void view_cursor(const struct console *console, const struct line *line, struct pen pen);

/* The width in which a table's line is whole, or the line that is pinned above it. A graph takes the usual width. */
int view_table_width(const struct line *line, bool pinned, int usual);

enum style view_line_style(const struct line *line);

/* Texts stand at the left of their column and may be cut. Numbers stand at the right, whole. */
void view_field(const struct console *console, bool at_left, enum style style, const char *text, struct pen pen);

/* Where a time falls on a trend of that width; -1 outside it. */
int view_trend_column(const struct console *console, int64_t time, int width);

/* graph.c: one row, counted from the bottom; the row above the highest is the caption */
void view_graph(const struct console *console, const struct table_series *series, int row, int height, struct pen pen);

/* chart.c: the cursor's row, on the rows from y up to `end` */
void view_chart(const struct console *console, struct grid *grid, int y, int end);

/* replay_bar.c: the position bar, where there is one */
bool view_has_replay(const struct console *console);
void view_replay(const struct console *console, struct pen pen);

/* status.c: the cursor's line in full, and the program's latest mark */
void view_status(const struct console *console, struct pen pen);

/* footer.c: draws from the bottom up, on rows from `top` on. Returns the first row that it used. */
int view_footer(const struct console *console, struct grid *grid, int top);

#endif
