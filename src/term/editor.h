/* Edits the console's prompt with readline, which never touches the terminal itself. There is one per process. Main
 * thread only. */
#ifndef TERM_EDITOR_H
#define TERM_EDITOR_H

#include "console/console.h"

bool editor_open(struct console *console, struct error *error);
void editor_close(void);

/* Takes one key's bytes, as a terminal sends them, while the prompt is open. A character may come byte by byte. */
void editor_feed(const char *bytes, size_t size);

/* Closes the prompt and runs nothing. */
void editor_cancel(void);

#endif
