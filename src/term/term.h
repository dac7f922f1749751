/* The console on a real terminal. Only term/ uses ncurses and readline. Main thread only. */
#ifndef TERM_TERM_H
#define TERM_TERM_H

#include "budget/budget_result.h"
#include "console/launch.h"
#include "session/seek_target.h"
#include "source/source.h"

/* Fails, with the remedy, unless standard input and output are a terminal that can show the console. */
bool term_check(struct error *error);

/* Runs until the user quits, or SIGTERM or SIGHUP arrives, and restores the terminal and the signals. It takes over
 * `source` and closes it; NULL opens the picker. `launch` is NULL unless the program was started by `llmtop run`.
 * `read_options`, which may be NULL, is for the sources that the user opens later. `limits` are the budgets to show.
 * `start` is the moment to open on, or NULL for the usual one. */
bool term_run(struct source *source, const struct seek_target *start, struct read_options *read_options,
              const struct budget_limits *limits, struct launch *launch, struct error *error);

#endif
