/* Adds the site totals to a snapshot: as site usages, and as the sets Modules, Threads and Sizes for the heap and for
 * Platform. The host keeps the peaks of the heap's modules. Those of the other rows are only what this reader has seen.
 * One thread at a time. */
#ifndef SEGMENT_HEAP_AUTO_SETS_H
#define SEGMENT_HEAP_AUTO_SETS_H

#include "segment/heap/site_totals.h"
#include "segment/reconcile.h"
#include "snapshot/stack_builder.h"

struct set_member {
    struct site_amount amount;
    int64_t peak;
};

/* Indexed by module, thread or size class. */
struct set_members {
    struct set_member *items;
    size_t count, capacity;
};

enum { AUTO_SETS_SET_COUNT = 3 };

/* Zero means empty. */
struct auto_sets {
    struct set_members heap[AUTO_SETS_SET_COUNT], mappings[AUTO_SETS_SET_COUNT];
    const char **thread_names; /* in the snapshot at hand, or NULL before the first use */
    size_t thread_name_capacity;
};

struct auto_sets_sources {
    const struct site_totals *site_totals;
    const struct account_values *accounts;  /* behind them */
    const struct section_copy *code_gauges; /* NULL where their peaks may be later than the snapshot */
    const struct tag_names *names;
    const struct stack_builder *stacks;
    const struct reconciler *reconciler; /* which has just filled the snapshot */
    uint32_t switches;                   /* as in the control block */
};

/* On failure the snapshot's out_of_memory is set. */
void auto_sets_add(struct auto_sets *auto_sets, const struct auto_sets_sources *from, struct snapshot *snapshot);

void auto_sets_free(struct auto_sets *auto_sets);

#endif
