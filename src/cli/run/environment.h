/* The variables that have a program tracked. Main thread only. */
#ifndef CLI_RUN_ENVIRONMENT_H
#define CLI_RUN_ENVIRONMENT_H

#include "cli/arguments.h"

/* Sets them in this process, for the program to inherit. `folder` is the absolute path of the segments. */
bool environment_prepare(const char *folder, uint64_t run, const struct arguments *arguments, struct error *error);

#endif
