#include "term/term.h"

#include "base/clock.h"
#include "console/console.h"
#include "sample/meter.h"
#include "term/display.h"
#include "term/editor.h"
#include "term/guard.h"
#include "term/keyboard.h"
#include "term/terminfo.h"

#include <locale.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <unistd.h>

/* A held key or a paste must not keep the screen from being drawn. */
enum { MOST_KEYS_PER_FRAME = 256 };

bool term_check(struct error *error)
{
    if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO))
        return error_set(error, "the console needs a terminal (try 'ssh -t'); without one, use 'llmtop exec', "
                                "'llmtop csv' or 'llmtop run --headless'");
    return terminfo_choose(error) != NULL;
}

/* Sleeps until a key, a signal or the time. Returns false once the terminal has gone: it has hung up, or it is always
 * ready and has nothing to read. */
static bool wait_for_input(int64_t due)
{
    const int64_t wait = (due - clock_now()) / MILLISECOND + 1;
    struct pollfd input = {.fd = STDIN_FILENO, .events = POLLIN};
    int waiting = 0;
    if (poll(&input, 1, wait < 0 ? 0 : (int)wait) <= 0)
        return true;
    return input.revents == POLLIN && ioctl(STDIN_FILENO, FIONREAD, &waiting) == 0 && waiting > 0;
}

static bool draw(struct console *console, struct grid *grid, struct error *error)
{
    if (!display_begin(grid))
        return error_set(error, "out of memory for a window of this size");
    console_draw(console, grid);
    display_show(grid);
    return true;
}

/* Returns whether there was any. */
static bool take_input(struct console *console)
{
    int count = guard_take_interrupt();
    if (count > 0)
        keyboard_interrupt(console);
    while (count < MOST_KEYS_PER_FRAME && !console_has_quit(console) && keyboard_read(console))
        count++;
    return count > 0;
}

static bool converse(struct console *console, struct error *error)
{
    struct grid grid = {0};
    bool drawn = draw(console, &grid, error);
    while (drawn && !guard_asked_to_end()) {
        const bool refreshed = console_tick(console, clock_now());
        const bool typed = take_input(console);
        if (console_has_quit(console))
            break;
        if (refreshed || typed)
            drawn = draw(console, &grid, error);
        if (!wait_for_input(typed ? 0 : console_due(console)))
            break;
    }
    grid_free(&grid);
    return drawn;
}

static bool take_terminal(struct console *console, struct error *error)
{
    if (!editor_open(console, error))
        return false;
    bool done = display_open(error);
    if (done) {
        guard_terminal();
        meter_allow_errands(true);
        done = converse(console, error);
        meter_allow_errands(false);
        display_close();
    }
    editor_close();
    return done;
}

bool term_run(struct source *source, struct lens *lens, const struct criteria *criteria, struct launch *launch,
              struct error *error)
{
    setlocale(LC_CTYPE, "");
    struct console *console = console_open(source, launch, clock_now(), error);
    if (!console)
        return false;
    console_use_lens(console, lens);

    /* The signals stay caught until the CSV files are closed. */
    guard_begin();
    struct error closing;
    bool done = console_use_criteria(console, criteria, error) && take_terminal(console, error);
    done = console_close(console, done ? error : &closing) && done;
    guard_end();
    return done;
}
