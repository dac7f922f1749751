/* Reads a source from its first moment on, into a digest, and shows progress. Main thread only. */
#ifndef CLI_SUMMARIZE_H
#define CLI_SUMMARIZE_H

#include "budget/capture_summary.h"
#include "source/source.h"

/* Zero it, and set the first two fields. */
struct survey {
    const char *name; /* of the target, for messages */
    int64_t until;    /* the first moment at this time or later is the last to be read; INT64_MAX for all */

    struct digest digest;
    struct snapshot last;
};

bool survey_read(struct survey *survey, struct source *source, struct error *error);

/* Those of the last moment, on standard error. */
void survey_tell_warnings(const struct survey *survey);

void survey_free(struct survey *survey);

#endif
