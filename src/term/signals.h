/* The signals while the console has the terminal. Main thread only. */
#ifndef TERM_SIGNALS_H
#define TERM_SIGNALS_H

#include <stdbool.h>

/* Before ncurses starts: remembers the actions and the terminal's modes, and catches the signals that end a console. */
void signals_catch(void);

/* Once it has started: a fatal signal now restores the terminal before it takes its course. */
void signals_guard_terminal(void);

/* Also undoes the handlers of ncurses. */
void signals_restore(void);

/* Whether SIGTERM or SIGHUP has come. */
bool signals_ask_to_end(void);

/* Whether SIGINT has come since the last call. */
bool signals_take_interrupt(void);

#endif
