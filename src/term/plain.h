/* The console on a terminal that cannot move its cursor: a line comes in, and the screen goes out as plain text. The
 * terminal does the echo and the editing. Main thread only. */
#ifndef TERM_PLAIN_H
#define TERM_PLAIN_H

#include "console/console.h"

/* Blanks the grid, at the window's size less the prompt. */
void plain_begin(struct grid *grid);
void plain_show(const struct grid *grid);

/* Leaves the prompt's line. */
void plain_end(void);

/* Acts on one line, if one is waiting, and returns whether it did. */
bool plain_read(struct console *console);

#endif
