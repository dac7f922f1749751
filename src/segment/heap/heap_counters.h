/* A copy of the host's heap counters: the live ones, those of the peak, or a sample from the ring. Filling it again
 * keeps its peaks, so they never fall. One thread at a time. */
#ifndef SEGMENT_HEAP_HEAP_COUNTERS_H
#define SEGMENT_HEAP_HEAP_COUNTERS_H

#include "segment/heap/account_values.h"
#include "segment/heap/tag_names.h"

/* Never negative. A tag's includes its descendants. */
struct tag_total {
    int64_t bytes, blocks, peak;
    int64_t allocated;   /* UNAVAILABLE but for the live counters' heap, tags and summaries */
    int64_t allocations; /* UNAVAILABLE in external tags, and where the accounts' values lack them */
    bool used;           /* it deserves a row; so then do its ancestors */
    bool inner;          /* a descendant is used */
    bool mixed;          /* a descendant is in another summary group */
};

/* Wraps as the host's counters do. Values get their bounds once they are complete. */
static inline void tag_total_add(struct tag_total *total, int64_t bytes, int64_t blocks)
{
    total->bytes = (int64_t)((uint64_t)total->bytes + (uint64_t)bytes);
    total->blocks = (int64_t)((uint64_t)total->blocks + (uint64_t)blocks);
}

/* Indexed by id, as the tag names are. */
struct tag_totals {
    struct tag_total *items;
    size_t count, capacity;
};

/* Zero means empty. */
struct heap_counters {
    struct tag_total heap, all_external;
    struct tag_totals tags, external, summaries;
    struct tag_totals sets[WIRE_SET_COUNT]; /* with a count of 0 where the set is off */
    struct account_values accounts;         /* heap_counters_from_sample leaves them to its caller */
    int64_t frames;
    bool torn;                                        /* the counters were caught in mid-change, and it matters */
    bool clipped;                                     /* a value was past LARGEST_VALUE */
    struct tag_totals sampled_tags, sampled_external; /* each tag's own values, as the ring last gave them */
    struct section_copy threads_before, threads_after;
};

/* Also brings the cached header and `names` up to date. A host that has `ended` gets no second attempt. */
bool heap_counters_take(struct heap_counters *counters, struct section_cache *sections, struct tag_names *names,
                        bool ended, struct error *error);

/* From a WIRE_RECORD_SAMPLE, or the WIRE_RECORD_CHANGES that follow the last sample. `names` must be no older. */
bool heap_counters_from_sample(struct heap_counters *counters, const struct tag_names *names,
                               const struct wire_record *record, const uint8_t *body, struct error *error);

/* As they were at the heap's peak, with the peaks of `present`, which heap_counters_take has just filled. */
bool heap_counters_of_peak(struct heap_counters *counters, const struct heap_counters *present,
                           const struct section_cache *sections, const struct tag_names *names, struct error *error);

/* After either of those two: fills the sets that are on from `settled`, and adds the calls. */
bool heap_counters_sum_sets(struct heap_counters *counters, const struct account_values *settled,
                            const struct section_cache *sections, const struct tag_names *names, struct error *error);

void heap_counters_free(struct heap_counters *counters);

#endif
