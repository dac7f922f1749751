/* Collapsed stacks, as flamegraph.pl reads them: "Tag;main;caller;function 4096". One thread at a time. */
#ifndef EXPORT_COLLAPSED_H
#define EXPORT_COLLAPSED_H

#include "base/buffer.h"
#include "source/source.h"

struct collapsed_options {
    const char *tag; /* only this one and those below it; NULL for all */
    bool platform;   /* mappings in place of the heap */
    bool blocks;     /* in place of bytes */
};

/* Adds sorted lines to `out` for the snapshot, which is the source's latest. `sampled` tells whether any rests on
 * samples. */
bool collapsed_report(struct buffer *out, struct source *source, const struct snapshot *snapshot,
                      const struct collapsed_options *options, bool *sampled, struct error *error);

#endif
