/* What the terminfo database says of the terminal. Main thread only. */
#ifndef TERM_TERMINFO_H
#define TERM_TERMINFO_H

#include "base/error.h"

#include <stddef.h>

/* $TERM, or a common terminal if the database lacks that one. NULL if it cannot show the console. */
const char *terminfo_choose(struct error *error);

/* The bytes that put the open terminal back as a shell expects it. */
void terminfo_farewell(char *bytes, size_t size);

#endif
