/* The signals of a run. They are blocked and then waited for, so no handler runs, no disposition changes for the
 * program, and a write to a closed pipe or past a size limit fails with an error. Main thread only. */
#ifndef CLI_RUN_LAUNCH_RUN_SIGNALS_H
#define CLI_RUN_LAUNCH_RUN_SIGNALS_H

#include "cli/run/launch/program.h"

#include <stdint.h>

void run_signals_hold(struct inherited_signals *inherited);

/* Gives the console the signals that it handles itself, and takes them back. */
void run_signals_lend(const struct inherited_signals *inherited);
void run_signals_reclaim(void);

/* Waits until clock_now() reaches `due`, a child ends or a signal arrives, and passes that on to the program unless it
 * has had it too. Returns whether the signal is one that asks a process to end. */
bool run_signals_wait(struct program *program, int64_t due);

/* If the program has stopped for job control and llmtop has not, stops too, so that the shell gets the terminal. */
void run_signals_follow_stop(const struct program *program);

/* Does not return if both had SIGINT and the program died of it. A shell leaves its loop or script only for that. */
void run_signals_follow_interrupt(const struct program *program);

#endif
