/* Finding the tracker to preload. Main thread only. */
#ifndef CLI_RUN_LIBRARY_H
#define CLI_RUN_LIBRARY_H

#include "base/error.h"

#include <limits.h>

#define LIBRARY_STEM "libllm.so"
#define LIBRARY_NAME LIBRARY_STEM ".0"

/* Gives an absolute path: $LLM_LIBRARY, else the library that belongs with this executable, else the installed one. */
bool library_find(char path[PATH_MAX], struct error *error);

#endif
