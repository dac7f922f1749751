/* The variables that have a program tracked. Main thread only. */
#ifndef CLI_RUN_ENVIRONMENT_H
#define CLI_RUN_ENVIRONMENT_H

#include "base/error.h"

#include <stdint.h>

/* Sets them in this process, for the program to inherit. `folder` is the absolute path of the segments, and `sets` has
 * a bit for each enum group_id to switch on. */
bool environment_prepare(const char *folder, uint64_t run, uint32_t sets, struct error *error);

#endif
