/* One call of residency_measure on a thread of its own. The kernel can take a tenth of a second over a single read of
 * smaps or pagemap, so slicing the work would not keep a console's keys answered. One thread at a time calls these. */
#ifndef SEGMENT_RSS_RSS_WORKER_H
#define SEGMENT_RSS_RSS_WORKER_H

#include "proc/procfs.h"
#include "segment/rss/residency.h"

#include <pthread.h>
#include <stdatomic.h>

/* Zeroed, it is at home. While it is out, it must not move, and what follows `is_done` is its thread's. */
struct rss_worker {
    bool is_out;
    pthread_t thread;
    atomic_bool is_done;
    char proc[PROCFS_PATH_SIZE];
    struct owned_ranges ranges;
    struct residency residency;
    struct rss_reading reading;
    bool succeeded;
    int64_t cost; /* in CPU time */
};

/* Takes what residency_measure does, and swaps `reading` for a spare one. On failure that stays as it was. */
bool rss_worker_send(struct rss_worker *worker, const char *proc, const struct owned_ranges *ranges,
                     struct rss_reading *reading);

/* Waits unless `is_done`, swaps the reading back, and returns what residency_measure did. */
bool rss_worker_collect(struct rss_worker *worker, struct rss_reading *reading);

void rss_worker_free(struct rss_worker *worker);

#endif
