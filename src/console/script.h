/* The console without a terminal, for `llmtop exec`. One thread at a time. */
#ifndef CONSOLE_SCRIPT_H
#define CONSOLE_SCRIPT_H

#include "session/seek_target.h"
#include "source/source.h"

#include <stdio.h>

/* Runs prompt commands in order and prints their answers and the resulting view as plain text. Stops at the first
 * command that fails. It begins at `start`, or with NULL at the last moment. The source stays the caller's. */
bool script_run(struct source *source, const struct seek_target *start, char *const lines[], size_t count, FILE *out,
                struct error *error);

#endif
