/* The values of tags and sets for which the host keeps no gauge, summed over the accounts. One thread at a time. */
#ifndef SEGMENT_HEAP_ACCOUNT_SUMS_H
#define SEGMENT_HEAP_ACCOUNT_SUMS_H

#include "segment/heap/heap_counters.h"

/* Gives empty tags their own bytes and blocks. */
void account_sums_fill_tags(struct heap_counters *counters, const struct section_copy *accounts);

/* The same for a set that is on, once the heap's total is known. */
void account_sums_fill_set(struct heap_counters *counters, enum wire_set set, const struct account_values *settled,
                           const struct section_copy *accounts);

/* Gives finished counters their `allocated` and `allocations`, as far as their accounts' values have them. */
void account_sums_add(struct heap_counters *counters, const struct section_copy *accounts,
                      const struct stored_name *tags);

#endif
