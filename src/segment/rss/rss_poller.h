/* Keeps the newest measurement of one process: its own when one is due, else any other reader's. It spends about a
 * hundredth of a core on that, and up to a tenth while a small process changes its heap or a large one changes beyond
 * an estimate. One thread at a time. */
#ifndef SEGMENT_RSS_RSS_POLLER_H
#define SEGMENT_RSS_RSS_POLLER_H

#include "segment/rss/rss_worker.h"

struct meter {
    struct measurement latest;
    struct measurement mapped; /* only what the host's ranges say at present: `reserved` and `mappings` */
    struct measurement candidate;
    struct claims claims;
    struct residency residency;
    struct errand errand;
    int64_t heap;                /* when the last attempt began */
    int64_t own_time;            /* of the last measurement that was no other reader's */
    int64_t attempted, interval; /* 0 before the first attempt */
    int64_t work_began, cost;    /* in CPU time */
};

/* For a program that must answer keys: a meter whose last measurement was slow takes the next on another thread, and
 * adopts it at a later call. This holds for every meter of the process. */
void meter_allow_errands(bool allowed);

/* `meter` must be zeroed. */
void meter_init(struct meter *meter);
void meter_free(struct meter *meter);

/* Needs the reader's copy of WIRE_RANGES, and labels that are newer. `proc` is as for sampler_now. Fails only for want
 * of memory. */
bool meter_update(struct meter *meter, struct reader *reader, const struct labels *labels, const char *proc,
                  int64_t heap);

/* After meter_update, where the latest measurement has proved too old to be of use. */
bool meter_hurry(struct meter *meter, struct reader *reader, const struct labels *labels, const char *proc,
                 int64_t heap);

/* For a process that has no segment. If meter_begin says that a measurement is due, fill `claims` with whatever is
 * known, measure, and call meter_rest: all the work in between counts towards the cost. */
bool meter_begin(struct meter *meter);
bool meter_measure_untracked(struct meter *meter, const char *proc);
void meter_rest(struct meter *meter);

#endif
