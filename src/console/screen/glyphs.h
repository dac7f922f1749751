/* The characters that the console draws with, in UTF-8 and in ASCII. Constant. */
#ifndef CONSOLE_SCREEN_GLYPHS_H
#define CONSOLE_SCREEN_GLYPHS_H

/* The highest level stops short of the cell's top, so that the trends of neighbouring rows do not run together. */
enum { GLYPH_LEVELS = 6, GLYPH_EIGHTHS = 8 };

enum bar_part {
    BAR_HEAP,
    BAR_UNUSED,
    BAR_MAPPINGS,
    BAR_PROGRAM,
    BAR_FILES,
    BAR_STACKS,
    BAR_ANDROID,
    BAR_UNTRACKED,
    BAR_PART_COUNT
};

/* Each is one column wide, but for the ellipsis. */
struct glyphs {
    const char *open, *closed;
    const char *descending, *ascending;
    const char *rule, *faint_rule, *ellipsis, *mark, *news;
    const char *axis, *axis_tick, *axis_corner, *pointer, *threshold;
    const char *levels[GLYPH_LEVELS];   /* of a trend */
    const char *eighths[GLYPH_EIGHTHS]; /* of the last cell of a SHARE bar, from one eighth to all */
    const char *heights[GLYPH_EIGHTHS]; /* of the top cell of a chart's column, likewise */
    const char *bar[BAR_PART_COUNT];
};

/* The table that the thread's locale can show. */
const struct glyphs *glyphs_for_locale(void);

#endif
