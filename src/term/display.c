#include "term/display.h"

#include "term/terminfo.h"

#include <curses.h>
#include <stdlib.h>

enum { ESCAPE_DELAY_MS = 50, DEFAULT = -1, BLACK = 16, FIRST_GREY = 232, DIRECT_COLOURS = 1 << 24 };

struct colours {
    int foreground, background;
};

/* Of 256 colours only middle tones are used, and of eight neither blue nor yellow text, so that each reads on black
 * and on white. The terminal's own background stays. */
static const struct look {
    struct colours rich, basic;
    attr_t with_colour, without;
} looks[STYLE_COUNT] = {
    /* clang-format off */
    [STYLE_PLAIN]    = {{DEFAULT, DEFAULT}, {DEFAULT, DEFAULT},         A_NORMAL, A_NORMAL},
    [STYLE_FAINT]    = {{244, DEFAULT},     {DEFAULT, DEFAULT},         A_NORMAL, A_DIM},
    [STYLE_STRONG]   = {{DEFAULT, DEFAULT}, {DEFAULT, DEFAULT},         A_BOLD,   A_BOLD},
    [STYLE_HEADING]  = {{32, DEFAULT},      {COLOR_CYAN, DEFAULT},      A_BOLD,   A_BOLD},
    [STYLE_KEY]      = {{32, DEFAULT},      {COLOR_CYAN, DEFAULT},      A_BOLD,   A_BOLD},
    [STYLE_COLUMNS]  = {{231, 24},          {COLOR_BLACK, COLOR_GREEN}, A_NORMAL, A_UNDERLINE},
    [STYLE_SORTED]   = {{229, 24},          {COLOR_BLACK, COLOR_CYAN},  A_NORMAL, A_UNDERLINE | A_BOLD},
    [STYLE_CURSOR]   = {{BLACK, 152},       {COLOR_BLACK, COLOR_CYAN},  A_NORMAL, A_REVERSE},
    [STYLE_GOOD]     = {{34, DEFAULT},      {COLOR_GREEN, DEFAULT},     A_BOLD,   A_BOLD},
    [STYLE_WARNING]  = {{166, DEFAULT},     {COLOR_MAGENTA, DEFAULT},   A_BOLD,   A_BOLD},
    [STYLE_BAD]      = {{196, DEFAULT},     {COLOR_RED, DEFAULT},       A_BOLD,   A_BOLD},
    [STYLE_GROWN]    = {{166, DEFAULT},     {COLOR_RED, DEFAULT},       A_NORMAL, A_NORMAL},
    [STYLE_SHRUNK]   = {{34, DEFAULT},      {COLOR_GREEN, DEFAULT},     A_NORMAL, A_NORMAL},
    [STYLE_TREND]    = {{31, DEFAULT},      {COLOR_CYAN, DEFAULT},      A_NORMAL, A_NORMAL},
    [STYLE_HEAP]     = {{71, DEFAULT},      {COLOR_GREEN, DEFAULT},     A_NORMAL, A_NORMAL},
    [STYLE_UNUSED]   = {{136, DEFAULT},     {COLOR_YELLOW, DEFAULT},    A_NORMAL, A_NORMAL},
    [STYLE_MAPPINGS] = {{32, DEFAULT},      {COLOR_CYAN, DEFAULT},      A_NORMAL, A_NORMAL},
    [STYLE_PROGRAM]  = {{133, DEFAULT},     {COLOR_MAGENTA, DEFAULT},   A_NORMAL, A_NORMAL},
    [STYLE_FILES]    = {{30, DEFAULT},      {COLOR_BLUE, DEFAULT},      A_NORMAL, A_NORMAL},
    [STYLE_STACKS]   = {{167, DEFAULT},     {COLOR_RED, DEFAULT},       A_NORMAL, A_NORMAL},
    [STYLE_ANDROID]  = {{37, DEFAULT},      {COLOR_CYAN, DEFAULT},      A_NORMAL, A_NORMAL},
    /* clang-format on */
};

static SCREEN *screen;
static attr_t attributes[STYLE_COUNT];

static int cube_level(int step)
{
    return step == 0 ? 0 : 55 + 40 * step;
}

/* From BLACK on, xterm's 256 colours are a cube of six steps, and then a ramp of greys. */
static int rgb_of(int colour)
{
    if (colour == DEFAULT)
        return DEFAULT;
    if (colour >= FIRST_GREY)
        return (8 + 10 * (colour - FIRST_GREY)) * 0x010101;
    const int cube = colour - BLACK;
    return cube_level(cube / 36) << 16 | cube_level(cube / 6 % 6) << 8 | cube_level(cube % 6);
}

/* A direct-colour terminal, such as xterm-direct, takes a colour's number for its red, green and blue. */
static struct colours colours_of(const struct look *look)
{
    if (COLORS == DIRECT_COLOURS)
        return (struct colours){rgb_of(look->rich.foreground), rgb_of(look->rich.background)};
    return COLORS == 256 ? look->rich : look->basic;
}

static void choose_attributes(void)
{
    const char *no_colour = getenv("NO_COLOR");
    const bool colour = !(no_colour && *no_colour) && has_colors() && start_color() == OK &&
                        use_default_colors() == OK && COLOR_PAIRS > STYLE_COUNT;
    for (int style = 0; style < STYLE_COUNT; style++) {
        const struct look *look = &looks[style];
        const struct colours colours = colours_of(look);
        attributes[style] = look->without;
        if (colour && (colours.foreground != DEFAULT || colours.background != DEFAULT)) {
            init_extended_pair(style, colours.foreground, colours.background);
            attributes[style] = (attr_t)COLOR_PAIR(style) | look->with_colour;
        }
    }
}

bool display_open(struct error *error)
{
    /* The window's real size counts, even where a shell has exported LINES and COLUMNS. */
    unsetenv("LINES");
    unsetenv("COLUMNS");
    screen = terminfo_start(error);
    if (!screen)
        return false;

    raw(); /* Ctrl-C must reach the console as a key, and never a launched program as a signal */
    noecho();
    nonl();
    keypad(stdscr, TRUE);
    nodelay(stdscr, TRUE);
    typeahead(-1);
    set_escdelay(ESCAPE_DELAY_MS);
    mouseinterval(0);
    mousemask(BUTTON4_PRESSED | BUTTON5_PRESSED, NULL);
    choose_attributes();
    return true;
}

void display_close(void)
{
    erase(); /* after a resize, tmux would leave some of the last screen behind */
    refresh();
    endwin();
    delscreen(screen);
    screen = NULL;
}

void display_begin(struct grid *grid)
{
    grid_reset(grid, getmaxx(stdscr), getmaxy(stdscr));
}

void display_show(const struct grid *grid)
{
    erase();
    for (int y = 0; y < grid->height; y++) {
        const struct cell *row = grid_row(grid, y);
        for (int x = 0; x < grid->width; x++) {
            attrset((int)attributes[row[x].style]);
            if (*row[x].text)
                mvaddstr(y, x, row[x].text);
        }
    }
    const bool typing = grid->caret_y >= 0;
    move(typing ? grid->caret_y : grid->height - 1, typing ? grid->caret_x : 0);
    curs_set(typing);
    refresh();
}

void display_forget(void)
{
    clearok(curscr, TRUE);
}
