/* Signals, and the ways in which llmtop can end while the console has the terminal. Main thread only. */
#ifndef TERM_SIGNALS_H
#define TERM_SIGNALS_H

#include <stdbool.h>

/* Before ncurses starts: remembers the actions and the terminal's modes, and catches the signals that end a console. */
void term_signals_begin(void);

/* Between these two, ncurses has the terminal. A fatal signal or a lack of memory restores it before llmtop ends. */
void term_signals_protect(void);
void term_signals_unprotect(void);

/* Restores the actions, also those that ncurses has replaced. */
void term_signals_end(void);

/* Whether SIGTERM or SIGHUP has come. */
bool term_signals_asked_to_end(void);

/* Whether SIGINT has come since the last call. */
bool term_signals_take_interrupt(void);

#endif
