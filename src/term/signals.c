#include "term/signals.h"

#include "base/xalloc.h"
#include "term/terminfo.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <termios.h>
#include <unistd.h>

enum reaction { END, INTERRUPT, FATAL, LEFT_TO_NCURSES };

static const struct {
    int number;
    enum reaction reaction;
} signals[] = {
    {SIGTERM, END},
    {SIGHUP, END},
    {SIGINT, INTERRUPT},
    {SIGQUIT, FATAL},
    {SIGILL, FATAL},
    {SIGABRT, FATAL},
    {SIGFPE, FATAL},
    {SIGSEGV, FATAL},
    {SIGBUS, FATAL},
    {SIGXCPU, FATAL},
    {SIGUSR1, FATAL},
    {SIGUSR2, FATAL},
    {SIGSYS, FATAL},
    {SIGALRM, FATAL},
    {SIGTSTP, LEFT_TO_NCURSES},
    {SIGWINCH, LEFT_TO_NCURSES},
};

static struct sigaction previous[COUNT_OF(signals)];
static struct termios shell_modes;
static char reset_sequence[256];
static bool protecting;
static volatile sig_atomic_t ending, interrupted;

static void on_end(int number)
{
    (void)number;
    ending = 1;
}

static void on_interrupt(int number)
{
    (void)number;
    interrupted = 1;
}

/* Allocates nothing, and is safe in a signal handler. */
static void restore_terminal(void *unused)
{
    (void)unused;
    const ssize_t written = write(STDOUT_FILENO, reset_sequence, strlen(reset_sequence));
    (void)written;
    tcsetattr(STDIN_FILENO, TCSANOW, &shell_modes);
}

static struct cleanup terminal_cleanup = {.run = restore_terminal};

/* The action is the default again by now, so the signal ends the process as soon as this returns. */
static void on_fatal(int number)
{
    restore_terminal(NULL);
    raise(number);
}

/* readline and ncurses call exit when an allocation of their own fails. Nothing else does under the console. */
static void on_library_exit(void)
{
    if (protecting)
        xalloc_fail();
}

void term_signals_begin(void)
{
    ending = interrupted = 0;
    tcgetattr(STDIN_FILENO, &shell_modes);
    for (size_t i = 0; i < COUNT_OF(signals); i++) {
        const struct sigaction action = {.sa_handler = signals[i].reaction == END ? on_end : on_interrupt};
        const bool caught = signals[i].reaction == END || signals[i].reaction == INTERRUPT;
        sigaction(signals[i].number, caught ? &action : NULL, &previous[i]);
    }
}

void term_signals_protect(void)
{
    const struct sigaction action = {.sa_handler = on_fatal, .sa_flags = (int)SA_RESETHAND};
    terminfo_reset_sequence(reset_sequence, sizeof reset_sequence);
    for (size_t i = 0; i < COUNT_OF(signals); i++)
        if (signals[i].reaction == FATAL && previous[i].sa_handler == SIG_DFL)
            sigaction(signals[i].number, &action, NULL);
    cleanup_add(&terminal_cleanup);
    protecting = true;
    atexit(on_library_exit);
}

void term_signals_unprotect(void)
{
    protecting = false;
    cleanup_remove(&terminal_cleanup);
}

void term_signals_end(void)
{
    for (size_t i = 0; i < COUNT_OF(signals); i++)
        sigaction(signals[i].number, &previous[i], NULL);
}

bool term_signals_asked_to_end(void)
{
    return ending;
}

bool term_signals_take_interrupt(void)
{
    if (!interrupted)
        return false;
    interrupted = 0;
    return true;
}
