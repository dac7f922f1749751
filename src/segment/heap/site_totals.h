/* Where the heap and the mappings came from at one moment: the host's accounts, merged over asset names and size
 * classes. An account's key never changes, so each is checked and looked up once. One thread at a time. */
#ifndef SEGMENT_HEAP_SITE_TOTALS_H
#define SEGMENT_HEAP_SITE_TOTALS_H

#include "segment/heap/heap_counters.h"
#include "segment/rss/owned_ranges.h"
#include "segment/rss/rss_reading.h"
#include "snapshot/stack_table.h"

enum { SIZE_CLASS_COUNT = 65 };

/* As in a struct site_usage. Never negative, but a mapping's bytes may be UNAVAILABLE. */
struct site_amount {
    int64_t bytes, blocks, reserved;
    int64_t allocated, allocations, variance;
    int64_t untouched;
    bool estimate; /* of a mapping's bytes */
};

void site_amount_add(struct site_amount *sum, const struct site_amount *term);

/* Every id is in range. */
struct site_total_key {
    uint32_t tag, site, stack;
    uint32_t thread; /* WIRE_ID_OUTSIDE while that set was off */
    enum usage_kind kind;
};

struct site_total {
    struct site_total_key key;
    struct site_amount amount;
    uint32_t function_gauge; /* not checked */
};

struct account_totals;
struct allocated_ever;

/* What a tag has beside its accounts. */
struct remainder {
    struct site_amount heap;     /* what a busy host freed between the two copies, if its account cannot be told */
    struct site_amount mappings; /* mappings whose caller is not known */
    struct site_amount counted;  /* the heap in its accounts */
    uint32_t busiest;            /* the account that was most active since the last time; 0 for none */
};

/* Zero means empty. */
struct site_totals {
    struct site_total *items; /* in the order in which they first appeared */
    size_t count, capacity;
    struct id_index index;
    struct account_totals *accounts; /* by account */
    size_t account_count, account_capacity;
    struct remainder *remainders; /* by tag */
    size_t remainder_capacity;
    struct allocated_ever *allocated_ever; /* by site */
    size_t allocated_ever_capacity;
    struct site_amount heap_sizes[SIZE_CLASS_COUNT], mapping_sizes[SIZE_CLASS_COUNT]; /* without the remainders */
    bool has_ranges;   /* or else the mappings' blocks and reserved bytes are not known */
    bool has_mappings; /* or else nothing is known of them */
};

struct site_total_sources {
    const struct section_cache *sections; /* whose accounts are no older than the counters' */
    const struct tag_names *names;
    const struct heap_counters *counters;
    const struct stack_table *code;    /* no older than the accounts */
    const struct owned_ranges *ranges; /* NULL but for the present */
    const struct rss_reading *measured;
};

/* Afterwards a tag's heap site totals and its remainder add up to its own bytes and blocks, however busy the host is.
 */
bool site_totals_update(struct site_totals *site_totals, const struct site_total_sources *from, struct error *error);

/* The heap's bytes and blocks as that update has divided them among the accounts. Fails only for want of memory. */
bool site_totals_by_account(const struct site_totals *site_totals, struct account_values *values);

void site_totals_free(struct site_totals *site_totals);

#endif
