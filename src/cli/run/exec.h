/* `llmtop run --exec`: llmtop becomes the program, which so keeps the PID, the parent and the descriptors that a
 * service manager gave. Nothing of llmtop stays to follow it. Main thread only. */
#ifndef CLI_RUN_EXEC_H
#define CLI_RUN_EXEC_H

#include "cli/arguments.h"

/* Refuses each option that needs a living llmtop, with the remedy. */
bool run_exec_check_usage(const struct arguments *arguments, struct error *error);

/* Returns only if the program cannot be started, with the exit status. */
int run_exec(const struct arguments *arguments, struct error *error);

#endif
