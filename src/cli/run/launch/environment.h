/* The environment variables that load the tracker into a program. Main thread only. */
#ifndef CLI_RUN_LAUNCH_ENVIRONMENT_H
#define CLI_RUN_LAUNCH_ENVIRONMENT_H

#include "cli/arguments.h"
#include "cli/run/launch/lock.h"

/* Sets them in this process, for the program to inherit. */
bool environment_prepare(const struct run_lock *lock, const struct arguments *arguments, struct error *error);

/* Whether that has loaded what --graphics needs. */
bool environment_has_graphics(void);

#endif
