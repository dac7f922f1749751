/* The columns of any table on the screen, and which of them fit a window. An adapter (columns.h) lists the columns,
 * measures them and draws their cells. One thread at a time. */
#ifndef CONSOLE_VIEWS_LAYOUT_H
#define CONSOLE_VIEWS_LAYOUT_H

#include "console/screen/grid.h"
#include "session/tree/tree.h"

struct console;

struct layout_column {
    const char *title;
    int importance; /* a narrow window drops the lowest first, and of equals the rightmost */
    bool essential; /* it stays as long as it fits the window by itself */
    bool is_text;   /* it stands at the left, and sorts upward */
    int width;      /* with the gap before it; 0 if the column is left out */
    int whole;      /* the width in which no cell is cut */
};

struct layout {
    struct layout_column name, columns[TABLE_MAX_COLUMNS + 1];
    size_t count;
    size_t sorted; /* the column, which is the last to be dropped; or NO_COLUMN */
    bool by_name;
    bool arrow_first; /* the sorted column's arrow stands before its title, and has no room set aside */
    void (*draw_cell)(const struct console *console, const struct line *line, size_t column, struct pen pen);
};

int layout_width(const struct layout *layout);

/* Makes the column's whole width at least this much. */
void layout_widen(struct layout_column *column, int width);

/* Starts from the least acceptable widths. It drops columns until those fit, and then lets the name and the remaining
 * columns grow, from left to right. A window of 0 is no limit, in which every column is whole. */
void layout_fit(struct layout *layout, int window);

/* Gives the column the room that is left in the window, up to a width of `most`. */
void layout_grow(struct layout *layout, struct layout_column *column, int most, int window);

#endif
