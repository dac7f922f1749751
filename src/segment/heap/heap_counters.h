/* A copy of the host's heap counters: the live ones, or a sample from the ring. Filling it again keeps its peaks, so
 * they never fall. One thread at a time. */
#ifndef SEGMENT_HEAP_HEAP_COUNTERS_H
#define SEGMENT_HEAP_HEAP_COUNTERS_H

#include "segment/heap/tag_names.h"
#include "wire/ring.h"

/* Never negative. A tag's includes its descendants. */
struct tag_total {
    int64_t bytes, blocks, peak;
    int64_t allocated; /* UNAVAILABLE but for the live counters' heap, tags and summaries */
    bool used;         /* it deserves a row; so then do its ancestors */
    bool inner;        /* a descendant is used */
    bool mixed;        /* a descendant is in another summary group */
};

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

void heap_counters_free(struct heap_counters *counters);

#endif
