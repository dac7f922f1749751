/* Keeps the newest RSS reading of one process: it measures when a reading is due, and otherwise takes another reader's
 * from the segment. It spends about a hundredth of a core, and up to a tenth while a small process changes its heap or
 * a large one changes beyond an estimate. One thread at a time. */
#ifndef SEGMENT_RSS_RSS_POLLER_H
#define SEGMENT_RSS_RSS_POLLER_H

#include "proc/procfs.h"
#include "segment/membership.h"
#include "segment/rss/residency.h"
#include "segment/rss/unused.h"

/* While the job runs, all of this and the poller's `residency` belong to its thread. */
struct background_reading {
    struct job job;
    char proc[PROCFS_PATH_SIZE];
    struct owned_ranges ranges;
    struct rss_reading reading;
};

struct rss_poller {
    /* For a caller that answers keys: after a slow reading the next is a background job, which a later call collects.
     * One read of smaps can take a tenth of a second, so slicing the work would not do. */
    bool in_background;

    struct membership *membership; /* or NULL */

    struct rss_reading latest;
    struct rss_reading mapped; /* only what the host's ranges say at present: `reserved` and `mappings` */
    struct rss_reading candidate;
    struct owned_ranges ranges;
    struct residency residency;
    struct background_reading background;
    struct heap_counts counts;   /* when the last attempt began */
    int64_t own_time;            /* of the last reading that this poller made itself */
    int64_t attempted, interval; /* 0 before the first attempt */
    int64_t work_began, cost;    /* in CPU time */
};

/* `poller` must be zeroed. */
void rss_poller_init(struct rss_poller *poller);
void rss_poller_free(struct rss_poller *poller);

/* Before its first reading. It then measures PSS, only when the tree asks, and shares no reading with other readers. */
void rss_poller_join(struct rss_poller *poller, struct membership *membership);

/* Needs the cached WIRE_RANGES, and `names` that are newer. `proc` is as for segment_reader_now. Fails only for want of
 * memory. */
bool rss_poller_update(struct rss_poller *poller, struct section_cache *sections, const struct tag_names *names,
                       const char *proc, int64_t heap);

/* After rss_poller_update, where the latest reading has proved too old to be of use. */
bool rss_poller_hurry(struct rss_poller *poller, struct section_cache *sections, const struct tag_names *names,
                      const char *proc, int64_t heap);

/* For a process that has no segment. If rss_poller_begin says that a reading is due, fill `ranges` with whatever is
 * known, measure, and call rss_poller_rest: all the work in between counts towards the cost. */
bool rss_poller_begin(struct rss_poller *poller);
bool rss_poller_measure_untracked(struct rss_poller *poller, const char *proc);
void rss_poller_rest(struct rss_poller *poller);

#endif
