/* A snapshot's largest owners, as lines for `run --summary`: tags, and where there is none, functions. Main thread
 * only.
 */
#ifndef CLI_RUN_OWNERS_H
#define CLI_RUN_OWNERS_H

#include "base/text.h"
#include "source/source.h"

enum { SUMMARY_WIDTH = 80 };

enum owned {
    OWNED_HEAP,
    OWNED_MAPPINGS, /* their resident bytes */
    OWNED_RESERVED, /* their address space */
};

/* Prints up to `most` of them on standard error, but none that has less than a hundredth of the whole. The snapshot
 * must be of the source's current program image. `peak_rss` is the most that the image can have had resident. */
void owners_print(const struct snapshot *snapshot, enum owned owned, int64_t peak_rss, size_t most);

/* Whether the resident bytes are worth a word beside the bytes. */
bool resident_falls_short(int64_t bytes, int64_t resident);

/* A block is allocated before it is filled, so a shortfall counts only beyond this: what RSS may have gained since the
 * snapshot's was measured. */
int64_t resident_filled_since(const struct snapshot *snapshot, int64_t peak_rss);

#endif
