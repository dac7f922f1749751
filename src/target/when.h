/* What follows the "@" of a TARGET: WHEN, or the range A..B of two of them. One thread at a time.
 *
 * WHEN is a mark's name, perhaps with #N for the Nth of that name; "start", "peak" or "end"; or a time, such as 90s,
 * 50% or end-5m. A mark's exact name comes before every other meaning, and of namesakes the newest is meant. */
#ifndef TARGET_WHEN_H
#define TARGET_WHEN_H

#include "source/source.h"

/* Limits a source that has not been read yet to `when` (source/range_source.h). It takes `whole`, also on failure.
 * `name` is the target's, for messages. */
struct source *when_limit(struct source *whole, const char *name, const char *when, struct error *error);

/* The mark that a WHEN of that name would mean, or NULL. */
const struct mark *when_find_mark(const struct mark *marks, size_t count, const char *name);

#endif
