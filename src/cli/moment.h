/* A target read up to one moment, for `diff`: TARGET, or TARGET@WHEN (target/when.h). Main thread only. */
#ifndef CLI_MOMENT_H
#define CLI_MOMENT_H

#include "base/text.h"
#include "cli/arguments.h"
#include "cli/summarizer.h"

#include <limits.h>

struct named_moment {
    char target[PATH_MAX];
    struct text title;            /* the target and the moment, in words */
    struct summarizer summarizer; /* up to that moment */
    bool joins_previous;          /* the target is another file of the previous target's CSV capture */
};

/* `word` may leave out the target if there is a `previous` one. Free the summarizer, also after a failure. */
bool moment_read(struct named_moment *moment, const char *word, const char *previous, const struct arguments *arguments,
                 struct error *error);

#endif
