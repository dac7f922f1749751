/* Debug files from the servers in $DEBUGINFOD_URLS. Without that variable, or in a build without libdebuginfod, the
 * library is never loaded and nothing is asked. One background job downloads them in turn, and each build id is asked
 * for once. Safe on any thread. */
#ifndef SYMBOLS_DEBUGINFOD_H
#define SYMBOLS_DEBUGINFOD_H

#include "base/job.h"

#define DEBUGINFOD_VARIABLE "DEBUGINFOD_URLS"

bool debuginfod_is_built_in(void);

struct debuginfod_answer {
    enum { DEBUGINFOD_NOT_ASKED, DEBUGINFOD_PENDING, DEBUGINFOD_FOUND, DEBUGINFOD_FAILED } state;
    const char *path;  /* if it was found; it lasts until the exit */
    const char *cause; /* if it failed; likewise */
};

/* `module_path` is only for showing progress. */
struct debuginfod_answer debuginfod_ask(const char *build_id, const char *module_path);

/* While there is such a function, the main thread waits for each answer, and calls it meanwhile, and at the end with
 * no path. Returns the one
 * before. Main thread only. */
typedef void debuginfod_waiter(const char *module_path, double fraction);
debuginfod_waiter *debuginfod_set_waiter(debuginfod_waiter *waiter);

/* For its progress with the present file. NULL while no answer is pending. */
const struct job *debuginfod_job(void);

#endif
