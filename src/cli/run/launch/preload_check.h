/* Why the tracker would not start in a program, read from the program's file and its options. Main thread only. */
#ifndef CLI_RUN_LAUNCH_PRELOAD_CHECK_H
#define CLI_RUN_LAUNCH_PRELOAD_CHECK_H

#include "base/clock.h"
#include "base/error.h"

/* Long enough for the loader to reach the tracker. */
#define TRACKER_PATIENCE (500 * MILLISECOND)

/* Looks `name` up as a shell would, and follows a script to its interpreter. Returns whether it found a cause, which
 * it then tells with its remedy. */
bool preload_check_find(const char *name, struct error *cause);

/* The same for -NOLLM, among the program's words, which end with NULL, or in $LLM_OPTIONS. */
bool preload_check_find_switch(char *const *words, struct error *cause);

/* The same for a process of that run, by its folder in /proc: its program, and the environment that it began with. */
bool preload_check_find_in_process(const char *proc, uint64_t run, struct error *cause);

#endif
