/* Keeps the newest reading of one process: its own when one is due, else any other reader's. It spends about a
 * hundredth of a core on that, and up to a tenth while a small process changes its heap or a large one changes beyond
 * an estimate. One thread at a time. */
#ifndef SEGMENT_RSS_RSS_POLLER_H
#define SEGMENT_RSS_RSS_POLLER_H

#include "segment/rss/rss_worker.h"

struct rss_poller {
    struct rss_reading latest;
    struct rss_reading mapped; /* only what the host's ranges say at present: `reserved` and `mappings` */
    struct rss_reading candidate;
    struct owned_ranges ranges;
    struct residency residency;
    struct rss_worker worker;
    int64_t heap;                /* when the last attempt began */
    int64_t own_time;            /* of the last reading that was no other reader's */
    int64_t attempted, interval; /* 0 before the first attempt */
    int64_t work_began, cost;    /* in CPU time */
};

/* For a program that must answer keys: a poller whose last reading was slow takes the next on another thread, and
 * adopts it at a later call. This holds for every poller of the process. */
void rss_poller_allow_errands(bool allowed);

/* `poller` must be zeroed. */
void rss_poller_init(struct rss_poller *poller);
void rss_poller_free(struct rss_poller *poller);

/* Needs the reader's copy of WIRE_RANGES, and labels that are newer. `proc` is as for segment_reader_now. Fails only
 * for want of memory. */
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
