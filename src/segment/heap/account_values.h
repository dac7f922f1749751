/* What each of the host's accounts held at one moment: the present, the heap's peak, or a record of the ACCOUNT_RING.
 * Call sites, sets and calls are all summed from such a table. One thread at a time. */
#ifndef SEGMENT_HEAP_ACCOUNT_VALUES_H
#define SEGMENT_HEAP_ACCOUNT_VALUES_H

#include "segment/section_cache.h"
#include "wire/ring.h"

/* As in a struct wire_account. Bytes and blocks are bounded, but negative while the allocations that make up for them
 * are still in a delta. */
struct account_value {
    int64_t bytes, blocks;
    int64_t allocated, allocations, variance;
    int64_t earlier_allocations; /* of the present: what the reading before gave */
};

/* Indexed by account. Zero means empty. A value that the moment lacks is 0 in every account. */
struct account_values {
    struct account_value *items;
    size_t count, capacity;
    bool has_allocated, has_allocations;
};

/* Accounts that came after the moment held nothing. */
static inline struct account_value account_values_at(const struct account_values *values, size_t account)
{
    return account < values->count ? values->items[account] : (struct account_value){0};
}

/* Sets the count; new items are empty. This and the next two fail only for want of memory. */
bool account_values_resize(struct account_values *values, size_t count);

/* From the cached accounts and threads. `threads_after` was copied after both. Give it the same table each time, so
 * that no count of calls falls. */
bool account_values_of_present(struct account_values *values, const struct section_cache *sections,
                               const struct section_copy *threads_after);

/* From the cached accounts and header, which must be of a version that keeps the peak. */
bool account_values_of_peak(struct account_values *values, const struct section_cache *sections);

/* Applies a WIRE_RECORD_ACCOUNTS, or the WIRE_RECORD_ACCOUNT_CHANGES that follow the table's last record. The cached
 * accounts must be no older than the record. */
bool account_values_apply_record(struct account_values *values, const struct section_cache *sections,
                                 const struct wire_record *record, const uint8_t *body, struct error *error);

void account_values_free(struct account_values *values);

#endif
