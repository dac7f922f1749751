/* The host's ranges, checked and in order: who it says owns which addresses. One thread at a time. */
#ifndef SEGMENT_RSS_OWNED_RANGES_H
#define SEGMENT_RSS_OWNED_RANGES_H

#include "segment/rss/rss_reading.h"

/* An owner is an enum rss_metric_id, or this plus a platform tag. */
enum { OWNER_FIRST_TAG = METRIC_COUNT };

struct owned_range {
    uint64_t start, end;
    uint32_t owner;
    uint32_t account; /* of a platform tag's, and not checked; else 0 */
};

/* Zeroed, it is empty. */
struct owned_ranges {
    struct owned_range *items;
    size_t count, capacity;
    struct owned_range *heap_addresses; /* of WIRE_HEAP_ADDRESSES, each as a `start` */
    size_t heap_address_count, heap_address_capacity;
    bool rest_is_allocators;  /* the anonymous memory that nothing else explains */
    bool is_bionics;          /* the allocator, so all that it maps is claimed */
    int64_t untracked_before; /* at the last reading */

    /* What owned_ranges_catch_up needs, as it may run on another thread than the labels'. */
    struct owned_ranges_source {
        const struct section_cache *sections; /* NULL for a process without a segment */
        uint32_t tag_count;
        bool is_allocator[WIRE_ALL_TAGS];
    } source;
    struct section_copy scratch;
};

/* Takes them, in no order, from the reader's copy of WIRE_RANGES, which must be no newer than the labels. */
bool owned_ranges_collect(struct owned_ranges *ranges, const struct section_cache *sections,
                          const struct tag_names *names);

/* Adds what the host owned ranges by now, puts all in order of address, and trims overlaps. With the owned ranges from
 * before and after a reading of the address space, only a mapping that came and went in between is missing. */
bool owned_ranges_catch_up(struct owned_ranges *ranges);

/* Whether the host has changed its ranges since that time. */
bool owned_ranges_changed_since(const struct owned_ranges *ranges, int64_t time);

bool owned_ranges_copy(struct owned_ranges *to, const struct owned_ranges *from);

/* Adds to each tag's `reserved` and `mappings`. */
void owned_ranges_add_reserved(const struct owned_ranges *ranges, struct rss_reading *reading);

void owned_ranges_free(struct owned_ranges *ranges);

#endif
