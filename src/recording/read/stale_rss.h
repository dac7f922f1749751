/* Release 0.1.0 repeated its last RSS reading in every later snapshot. This finds how stale the reading was, so that
 * its recordings come under the rule of segment/rss/staleness.h. Start with a zeroed struct. One thread at a time. */
#ifndef RECORDING_READ_STALE_RSS_H
#define RECORDING_READ_STALE_RSS_H

#include "segment/rss/staleness.h"

struct old_snapshot {
    int64_t time, measured;
    int64_t heap, rss;
    bool stale; /* as that release judged it */
};

struct stale_rss {
    struct old_snapshot last;
    int64_t heap_when_measured;
    struct staleness staleness; /* of the last snapshot */
};

void stale_rss_add(struct stale_rss *state, const struct old_snapshot *recorded);

#endif
