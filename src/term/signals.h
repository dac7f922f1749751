/* The signals while the console has the terminal. Main thread only. */
#ifndef TERM_SIGNALS_H
#define TERM_SIGNALS_H

#include <stdbool.h>

/* Before ncurses starts: remembers the actions and the terminal's modes, and catches the signals that end a console. */
void guard_begin(void);

/* Once it has started: a fatal signal now restores the terminal before it takes its course. */
void guard_terminal(void);

/* Also undoes the handlers of ncurses. */
void guard_end(void);

/* Whether SIGTERM or SIGHUP has come. */
bool guard_asked_to_end(void);

/* Whether SIGINT has come since the last call. */
bool guard_take_interrupt(void);

#endif
