#include "term/term.h"

#include "base/clock.h"
#include "console/console.h"
#include "term/display.h"
#include "term/editor.h"
#include "term/keyboard.h"
#include "term/signals.h"
#include "term/terminfo.h"

#include <locale.h>
#include <poll.h>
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

/* Sleeps until a key, a signal or the time. Returns false once the terminal has gone. */
static bool wait_for_input(int64_t due)
{
    const int64_t wait = (due - clock_now()) / MILLISECOND + 1;
    struct pollfd input = {.fd = STDIN_FILENO, .events = POLLIN};
    poll(&input, 1, wait < 0 ? 0 : (int)wait);
    return !(input.revents & (POLLHUP | POLLERR | POLLNVAL));
}

static bool converse(struct console *console, struct error *error)
{
    struct grid grid = {0};
    bool drawn = true;
    for (bool changed = true; drawn && !console_has_quit(console) && !signals_ask_to_end();) {
        changed |= console_tick(console, clock_now());
        if (changed && (drawn = display_begin(&grid))) {
            console_draw(console, &grid);
            display_show(&grid);
        }
        changed = signals_take_interrupt();
        if (changed)
            keyboard_interrupt(console);
        for (int i = 0; i < MOST_KEYS_PER_FRAME && !console_has_quit(console) && keyboard_read(console); i++)
            changed = true;
        if (!wait_for_input(changed || console_has_quit(console) ? 0 : console_due(console)))
            break;
    }
    grid_free(&grid);
    return drawn || error_set(error, "out of memory for a window of this size");
}

static bool take_terminal(struct console *console, struct error *error)
{
    if (!editor_open(console, error))
        return false;
    bool done = display_open(error);
    if (done) {
        signals_guard_terminal();
        done = converse(console, error);
        display_close();
    }
    editor_close();
    return done;
}

bool term_run(struct source *source, struct launch *launch, struct error *error)
{
    setlocale(LC_CTYPE, "");
    struct console *console = console_open(source, launch, clock_now(), error);
    if (!console)
        return false;

    /* The signals stay caught until the CSV files are closed. */
    signals_catch();
    struct error closing;
    bool done = take_terminal(console, error);
    done = console_close(console, done ? error : &closing) && done;
    signals_restore();
    return done;
}
