/* Why the loader would not preload the tracker into a program, read from the program's file. Main thread only. */
#ifndef CLI_RUN_OBSTACLE_H
#define CLI_RUN_OBSTACLE_H

#include "base/error.h"

/* Looks `name` up as a shell would, and follows a script to its interpreter. Returns whether it found a cause, which
 * it then tells with its remedy. */
bool obstacle_find(const char *name, struct error *cause);

#endif
