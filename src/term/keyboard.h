/* Reads keys from ncurses and hands them to the console, or to its prompt. Main thread only. */
#ifndef TERM_KEYBOARD_H
#define TERM_KEYBOARD_H

#include "console/console.h"

/* Handles one key, or a change of the window's size. Returns false at once if none is waiting. */
bool keyboard_read(struct console *console);

/* Does what Ctrl-C does. */
void keyboard_interrupt(struct console *console);

#endif
