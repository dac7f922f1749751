/* The cells that views draw on, and that term/ or a text dump then shows. Drawing outside is harmless. A zeroed grid is
 * empty. One thread at a time. */
#ifndef CONSOLE_SCREEN_GRID_H
#define CONSOLE_SCREEN_GRID_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

/* What a cell means. Its look is the terminal's business. */
enum style {
    STYLE_PLAIN,
    STYLE_FAINT,
    STYLE_STRONG,
    STYLE_HEADING,
    STYLE_KEY,
    STYLE_COLUMNS,
    STYLE_SORTED,
    STYLE_CURSOR,
    STYLE_GOOD,
    STYLE_WARNING,
    STYLE_BAD,
    STYLE_GROWN,
    STYLE_SHRUNK,
    STYLE_TREND,
    STYLE_HEAP,
    STYLE_UNUSED,
    STYLE_MAPPINGS,
    STYLE_PROGRAM,
    STYLE_FILES,
    STYLE_STACKS,
    STYLE_ANDROID,
    STYLE_COUNT,
};

struct cell {
    char text[15]; /* a character and those that combine with it; empty in the right half of a wide one */
    uint8_t style;
};

struct grid {
    int width, height;
    struct cell *cells;
    size_t capacity;
    int caret_x, caret_y; /* where typing goes; caret_y is -1 when nowhere */
};

/* Makes it blank, at this size. */
void grid_reset(struct grid *grid, int width, int height);
void grid_free(struct grid *grid);

const struct cell *grid_row(const struct grid *grid, int y);

/* As plain text, with no spaces at the ends of lines. */
void grid_print(const struct grid *grid, FILE *out);

/* Writes along one row, from x up to but not including `end`. */
struct pen {
    struct grid *grid;
    int x, y, end;
};

struct pen pen_at(struct grid *grid, int x, int y);
int pen_room(const struct pen *pen);

/* The next `width` columns, which the pen then skips. */
struct pen pen_take(struct pen *pen, int width);

/* Gives one style to all the cells that the pen can reach. */
void pen_restyle(struct pen pen, enum style style);

/* These write as much as fits. */
void pen_text(struct pen *pen, enum style style, const char *text);
void pen_bytes(struct pen *pen, enum style style, const char *text, size_t size);
void pen_repeat(struct pen *pen, enum style style, const char *glyph, int count);

/* Text that does not fit loses its end, or its middle, to the ellipsis. */
void pen_cut_end(struct pen *pen, enum style style, const char *text, const char *ellipsis);
void pen_cut_middle(struct pen *pen, enum style style, const char *text, const char *ellipsis);

/* These write all or nothing, as a number must be. pen_right writes at the far end, and moves `end` before it. */
__attribute__((format(printf, 3, 4))) bool pen_whole(struct pen *pen, enum style style, const char *format, ...);
bool pen_right(struct pen *pen, enum style style, const char *text);

#endif
