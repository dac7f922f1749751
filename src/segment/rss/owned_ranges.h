/* Who owns which addresses, by the host's RANGES, checked and sorted. One thread at a time. */
#ifndef SEGMENT_RSS_OWNED_RANGES_H
#define SEGMENT_RSS_OWNED_RANGES_H

#include "segment/rss/rss_reading.h"

/* An owner is an enum rss_metric_id, or this plus a platform tag. */
enum { OWNER_FIRST_TAG = METRIC_COUNT };

struct owned_range {
    uint64_t start, end;
    uint32_t owner;
    uint32_t account; /* unchecked; 0 unless the program mapped it and its caller is known */
};

/* Zero means empty. */
struct owned_ranges {
    struct owned_range *items;
    size_t count, capacity;
    struct owned_range *heap_addresses; /* of WIRE_HEAP_ADDRESSES, each as a `start` */
    size_t heap_address_count, heap_address_capacity;
    struct section_copy listed; /* of WIRE_LISTED_BLOCKS */
    bool has_listed;            /* the host lists its large blocks */
    uint32_t rest_owner;        /* of anonymous memory that has no other; 0 leaves it Untracked */
    bool is_bionics;            /* the allocator is bionic's, so all that it maps has a range */
    int64_t untracked_before;   /* at the last reading */

    /* What owned_ranges_catch_up needs, as it may run on another thread than the one that owns the tag names. */
    struct owned_ranges_source {
        const struct section_cache *sections; /* NULL for a process without a segment */
        uint32_t tag_count;
        bool is_allocator[WIRE_ALL_TAGS];
    } source;
    struct section_copy scratch;
};

/* Takes the ranges, unsorted, from the cached WIRE_RANGES, which must be no newer than `names`. Copies the listed
 * blocks. */
bool owned_ranges_collect(struct owned_ranges *ranges, const struct section_cache *sections,
                          const struct tag_names *names);

/* Adds the host's current ranges, sorts all by address, and trims overlaps. With the ranges from before and after a
 * reading of the address space, only a mapping that came and went in between is missing. */
bool owned_ranges_catch_up(struct owned_ranges *ranges);

/* By `start`. */
void owned_ranges_sort(struct owned_range *items, size_t count);

/* Whether the host has changed its ranges since that time. */
bool owned_ranges_changed_since(const struct owned_ranges *ranges, int64_t time);

bool owned_ranges_copy(struct owned_ranges *to, const struct owned_ranges *from);

/* Adds to each tag's `reserved` and `mappings`. */
void owned_ranges_add_reserved(const struct owned_ranges *ranges, struct rss_reading *reading);

void owned_ranges_free(struct owned_ranges *ranges);

#endif
