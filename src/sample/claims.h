/* The host's ranges, checked and in order: who it says owns which addresses. One thread at a time. */
#ifndef SAMPLE_CLAIMS_H
#define SAMPLE_CLAIMS_H

#include "sample/measurement.h"

/* An owner is an enum figure_id, or this plus a platform tag. */
enum { OWNER_FIRST_TAG = FIGURE_COUNT };

struct claim {
    uint64_t start, end;
    uint32_t owner;
    uint32_t account; /* of a platform tag's, and not checked; else 0 */
};

/* Zeroed, it is empty. */
struct claims {
    struct claim *items;
    size_t count, capacity;
    bool rest_is_allocators; /* the anonymous memory that nothing else explains */
};

/* Takes them, in no order, from a copy of WIRE_RANGES that is no newer than the labels. */
bool claims_collect(struct claims *claims, const struct section_copy *ranges, const struct labels *labels);

/* Puts them in order of address, and trims overlaps. */
void claims_sort(struct claims *claims);

/* Adds to each tag's `reserved` and `mappings`. */
void claims_add_reserved(const struct claims *claims, struct measurement *measurement);

void claims_free(struct claims *claims);

#endif
