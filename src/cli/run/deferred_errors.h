/* Errors and warnings that do not stop the program. Main thread only. */
#ifndef CLI_RUN_DEFERRED_ERRORS_H
#define CLI_RUN_DEFERRED_ERRORS_H

#include "base/error.h"

#include <stddef.h>

/* A full disk fails the capture of every process, and the first few say it all. */
enum { DEFERRED_ERRORS_MOST = 8 };

struct deferred_errors {
    bool held;   /* the console has the screen, so they wait */
    bool failed; /* the run must not end in success */
    struct error list[DEFERRED_ERRORS_MOST];
    size_t count, printed;
};

/* Each text is told once. */
void deferred_errors_warn(struct deferred_errors *errors, const struct error *warning);
void deferred_errors_fail(struct deferred_errors *errors, const struct error *failure);

/* Prints the texts that waited, and all later ones at once. */
void deferred_errors_release(struct deferred_errors *errors);

#endif
