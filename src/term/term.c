#include "term/term.h"

#include "base/clock.h"
#include "base/mem.h"
#include "console/console.h"
#include "source/source_loading.h"
#include "symbols/debuginfod.h"
#include "term/display.h"
#include "term/editor.h"
#include "term/keyboard.h"
#include "term/plain.h"
#include "term/signals.h"
#include "term/terminfo.h"

#include <locale.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

/* A held key or a paste must not keep the screen from being drawn. */
enum { MOST_KEYS_PER_FRAME = 256 };

/* How the console is shown and read: on a full screen, or line by line. */
struct term_ops {
    void (*begin)(struct grid *grid);
    void (*show)(const struct grid *grid);
    bool (*read)(struct console *console);
    bool redraws; /* without being asked */
};

static const struct term_ops full_screen = {display_begin, display_show, keyboard_read, .redraws = true};
static const struct term_ops line_by_line = {plain_begin, plain_show, plain_read, .redraws = false};

bool term_check(struct error *error)
{
    if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO))
        return error_set(error, "the console needs a terminal (try 'ssh -t'); without one, use 'llmtop exec', "
                                "'llmtop csv' or 'llmtop run --headless'");
    bool addressable;
    return terminfo_probe(&addressable, error);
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

static void draw(struct console *console, const struct term_ops *ops, struct grid *grid)
{
    ops->begin(grid);
    console_draw(console, grid);
    ops->show(grid);
}

/* Returns whether there was any input. */
static bool take_input(struct console *console, const struct term_ops *ops)
{
    int count = term_signals_take_interrupt();
    if (count > 0)
        keyboard_interrupt(console);
    while (count < MOST_KEYS_PER_FRAME && !console_has_quit(console) && ops->read(console))
        count++;
    return count > 0;
}

static void run_loop(struct console *console, const struct term_ops *ops)
{
    struct grid grid = {0};
    draw(console, ops, &grid);
    console_measure_in_background(console);
    while (!term_signals_asked_to_end()) {
        const bool refreshed = console_tick(console, clock_now());
        const bool typed = take_input(console, ops);
        if (console_has_quit(console))
            break;
        if (typed || (refreshed && ops->redraws))
            draw(console, ops, &grid);
        if (!wait_for_input(typed ? 0 : console_due(console)))
            break;
    }
    grid_free(&grid);
}

static bool run_full_screen(struct console *console, struct error *error)
{
    if (!editor_open(console, error))
        return false;
    const bool done = display_open(error);
    if (done) {
        term_signals_protect();
        run_loop(console, &full_screen);
        display_close();
        term_signals_unprotect();
    }
    editor_close();
    return done;
}

static bool run_line_by_line(struct console *console)
{
    run_loop(console, &line_by_line);
    plain_end();
    return true;
}

/* ssh hands on the name of the user's locale, which this machine may lack. The name still tells whether the terminal
 * speaks UTF-8. readline looks in the environment for itself. */
static void choose_locale(void)
{
    if (setlocale(LC_CTYPE, ""))
        return;
    static const char *const variables[] = {"LC_ALL", "LC_CTYPE", "LANG"};
    const char *name = NULL;
    for (size_t i = 0; i < COUNT_OF(variables) && !(name && *name); i++)
        name = getenv(variables[i]);
    const bool utf8 = name && (strcasestr(name, "UTF-8") || strcasestr(name, "UTF8"));
    setenv("LC_ALL", utf8 && setlocale(LC_CTYPE, "C.UTF-8") ? "C.UTF-8" : "C", 1);
}

static bool run_console(struct source *source, const struct seek_target *start, struct read_options *read_options,
                        const struct budget_limits *limits, struct launch *launch, bool addressable,
                        struct error *error)
{
    /* Line by line, nothing is drawn unasked, so each answer has to be whole. */
    if (source)
        source_load_in_background(source, addressable);
    struct console *console = console_open(source, launch, clock_now(), error);
    if (!console)
        return false;
    if (addressable)
        console_load_in_background(console);
    console_use_read_options(console, read_options);
    console_use_limits(console, limits);

    /* The signals stay caught until the CSV files are closed. */
    term_signals_begin();
    struct error closing;
    bool done = !start || console_go_to(console, *start, error);
    done = done && (addressable ? run_full_screen(console, error) : run_line_by_line(console));
    done = console_close(console, done ? error : &closing) && done;
    term_signals_end();
    return done;
}

bool term_run(struct source *source, const struct seek_target *start, struct read_options *read_options,
              const struct budget_limits *limits, struct launch *launch, struct error *error)
{
    choose_locale();
    bool addressable;
    if (!terminfo_probe(&addressable, error)) {
        source_close(source);
        return false;
    }
    /* The thread that answers keys waits for no download. */
    debuginfod_waiter *waiter = debuginfod_set_waiter(NULL);
    const bool done = run_console(source, start, read_options, limits, launch, addressable, error);
    debuginfod_set_waiter(waiter);
    return done;
}
