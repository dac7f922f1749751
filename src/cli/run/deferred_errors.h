/* What goes wrong while the program runs on. Main thread only. */
#ifndef CLI_RUN_DEFERRED_ERRORS_H
#define CLI_RUN_DEFERRED_ERRORS_H

#include "base/error.h"

#include <stddef.h>

/* A full disk fails the capture of every process, and the first few say it all. */
enum { NOTICES_MOST = 8 };

struct notices {
    bool held;   /* the console has the screen, so they wait */
    bool failed; /* the run must not end in success */
    struct error list[NOTICES_MOST];
    size_t count, printed;
};

/* Each text is told once. */
void notices_warn(struct notices *notices, const struct error *warning);
void notices_fail(struct notices *notices, const struct error *failure);

/* Prints those that waited, and all later ones at once. */
void notices_release(struct notices *notices);

#endif
