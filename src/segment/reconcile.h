/* Turns what the host counted and what a reader measured into a snapshot's rows. One thread at a time. */
#ifndef SEGMENT_RECONCILE_H
#define SEGMENT_RECONCILE_H

#include "segment/heap/heap_counters.h"
#include "segment/rss/rss_reading.h"
#include "segment/set_rows.h"

struct reconcile_inputs {
    const struct tag_names *names;
    const struct heap_counters *counters;
    const struct rss_reading *measured;
    /* The source of `reserved` and `mappings`: for the present, the host's ranges are newer than any reading. */
    const struct rss_reading *mapped;
    const struct section_copy *tags; /* for WIRE_USE_MAPPING; NULL for a past snapshot */
    bool has_own_malloc;             /* which comes before the hooks */
};

/* Zero means empty. */
struct reconciler {
    uint32_t *row_of_tag; /* room for three tables by tag and one by summary group; those below outlast the call */
    size_t capacity;
    const uint32_t *heap_rows, *mapping_rows; /* in the Default and Platform groups; NO_PARENT for no row */
    const uint32_t *summary_rows, *external_rows;
    struct set_rows sets[WIRE_SET_COUNT];
};

/* Adds the rows of every group to a snapshot that has been reset. On failure its out_of_memory is set. */
void reconcile(struct reconciler *reconciler, const struct reconcile_inputs *inputs, struct snapshot *snapshot);

/* The same for a process without the tracker. */
void reconcile_untracked(const struct rss_reading *measured, struct snapshot *snapshot);

void reconciler_free(struct reconciler *reconciler);

#endif
