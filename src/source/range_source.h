/* A source that shows one stretch of another's time, as if the target had begun and ended there. That is how every
 * subcommand takes TARGET@WHEN and TARGET@A..B (target/when.h) with no code of its own. One thread at a time.
 *
 * It is never live. Its past, marks, frames and spans are those within the range, and source_now gives the range's last
 * moment, which keeps its own state. Peaks still count from the program's start. Demands are only known as they stand,
 * so a range that ends before its target has none. */
#ifndef SOURCE_RANGE_SOURCE_H
#define SOURCE_RANGE_SOURCE_H

#include "base/text.h"
#include "source/source.h"

#define RANGE_FROM_START INT64_MIN

struct range {
    int64_t from;      /* or RANGE_FROM_START */
    int64_t until;     /* the time of its last snapshot */
    bool is_moment;    /* the user named its end alone */
    bool ends_at_peak; /* of the heap */
    bool reaches_end;  /* its last snapshot is the target's */
    struct text words; /* such as "at its peak" or "from 'menu' to its end"; empty for a moment that is a plain time */
};

/* Takes `whole` and the contents of `last`, which must be the latest snapshot that `whole` has given, with its names
 * postponed. */
struct source *range_source_open(struct source *whole, const struct range *range, struct snapshot *last);

/* A new handle on the whole target of a range, with the range's read options. */
struct source *range_source_whole(const struct source *source, struct error *error);

/* NULL for a source that shows the whole of its target. */
const struct range *source_range(const struct source *source);

#endif
