/* Finding the tracker to preload. Main thread only. */
#ifndef CLI_RUN_LAUNCH_LIBRARY_H
#define CLI_RUN_LAUNCH_LIBRARY_H

#include "base/error.h"
#include "source/catalog/guests.h"
#include "wire/attach.h"

#include <limits.h>

#define LIBRARY_STEM "libllm.so"
#define LIBRARY_NAME WIRE_LIBRARY

/* Gives an absolute path: $LLM_LIBRARY, else the library that belongs with this executable, else the installed one. */
bool library_find(char path[PATH_MAX], struct error *error);

#define GRAPHICS_LIBRARY_NAME "libllm-graphics.so"

/* Gives the path of the library for --graphics that belongs with that tracker. */
bool library_find_graphics(const char *tracker, char path[PATH_MAX], struct error *error);

/* Root's descendants may become other users. If those could not read the library, `path` becomes that of a copy, where
 * one can be made. */
void library_share(char path[PATH_MAX], const struct guests *guests);

#endif
