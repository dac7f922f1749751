/* The signals while the console has the terminal. Main thread only. */
#ifndef TERM_SIGNALS_H
#define TERM_SIGNALS_H

#include <stdbool.h>

/* Before ncurses starts: remembers the actions and the terminal's modes, and catches the signals that end a console. */
void term_signals_begin(void);

/* Once it has started: a fatal signal now restores the terminal before it takes its course. */
void term_signals_terminal(void);

/* Also undoes the handlers of ncurses. */
void term_signals_end(void);

/* Whether SIGTERM or SIGHUP has come. */
bool term_signals_asked_to_end(void);

/* Whether SIGINT has come since the last call. */
bool term_signals_take_interrupt(void);

#endif
