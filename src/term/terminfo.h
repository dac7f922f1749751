/* What the terminfo database, or failing that llmtop itself, knows of the terminal. Main thread only. */
#ifndef TERM_TERMINFO_H
#define TERM_TERMINFO_H

#include "base/error.h"

#include <stddef.h>

struct screen;

/* Fails if there is no description of $TERM, nor of a common terminal to take it for. `addressable` tells whether its
 * cursor can be moved. */
bool terminfo_probe(bool *addressable, struct error *error);

/* Starts ncurses on standard input and output, with that description. */
struct screen *terminfo_start(struct error *error);

/* The bytes that put the open terminal back as a shell expects it. */
void terminfo_reset_sequence(char *bytes, size_t size);

#endif
