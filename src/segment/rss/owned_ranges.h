/* The host's ranges, checked and in order: who it says owns which addresses. One thread at a time. */
#ifndef SEGMENT_RSS_OWNED_RANGES_H
#define SEGMENT_RSS_OWNED_RANGES_H

#include "segment/rss/rss_reading.h"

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
    struct claim *heap_addresses; /* of WIRE_HEAP_ADDRESSES, each as a `start` */
    size_t heap_address_count, heap_address_capacity;
    bool rest_is_allocators;  /* the anonymous memory that nothing else explains */
    bool is_bionics;          /* the allocator, so all that it maps is claimed */
    int64_t untracked_before; /* at the last measurement */

    /* What claims_catch_up needs, as it may run on another thread than the labels'. */
    struct claims_source {
        const struct reader *reader; /* NULL for a process without a segment */
        uint32_t tag_count;
        bool is_allocator[WIRE_ALL_TAGS];
    } source;
    struct section_copy scratch;
};

/* Takes them, in no order, from the reader's copy of WIRE_RANGES, which must be no newer than the labels. */
bool claims_collect(struct claims *claims, const struct reader *reader, const struct labels *labels);

/* Adds what the host claims by now, puts all in order of address, and trims overlaps. With the claims from before and
 * after a reading of the address space, only a mapping that came and went in between is missing. */
bool claims_catch_up(struct claims *claims);

/* Whether the host has changed its ranges since that time. */
bool claims_changed_since(const struct claims *claims, int64_t time);

bool claims_copy(struct claims *to, const struct claims *from);

/* Adds to each tag's `reserved` and `mappings`. */
void claims_add_reserved(const struct claims *claims, struct measurement *measurement);

void claims_free(struct claims *claims);

#endif
