/* Reads a source from its first snapshot on, into a summary, and shows progress. Main thread only. */
#ifndef CLI_SUMMARIZER_H
#define CLI_SUMMARIZER_H

#include "budget/capture_summary.h"
#include "cli/growth_gate.h"
#include "source/source.h"

/* Zero it, and set the name. */
struct summarizer {
    const char *name; /* of the target, for messages */

    struct growth_gate *growth; /* sees each snapshot too; or NULL */

    struct capture_summary summary;
    struct snapshot snapshot; /* the last that was read */
};

bool summarizer_read(struct summarizer *summarizer, struct source *source, struct error *error);

/* Prints the warnings of the last snapshot on standard error. */
void summarizer_tell_warnings(const struct summarizer *summarizer);

void summarizer_free(struct summarizer *summarizer);

#endif
