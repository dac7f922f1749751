/* The screen, through ncurses. There is one per process. Main thread only. */
#ifndef TERM_DISPLAY_H
#define TERM_DISPLAY_H

#include "base/error.h"
#include "console/screen/grid.h"

bool display_open(struct error *error);
void display_close(void);

/* Makes the grid blank and as large as the window. */
void display_begin(struct grid *grid);

/* Sends what differs from the last time. */
void display_show(const struct grid *grid);

/* Has the next display_show send everything. */
void display_forget(void);

#endif
