/* The check that no output replaces an input, another output or a file of another kind. Main thread only. */
#ifndef CLI_OVERWRITE_H
#define CLI_OVERWRITE_H

#include "cli/subcommand.h"

/* Returns STATUS_DONE, or the exit status of the refusal. It changes no file. */
int overwrite_check(const struct subcommand *subcommand, const struct arguments *arguments, struct error *error);

#endif
