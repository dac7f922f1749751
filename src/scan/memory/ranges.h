/* Sets of addresses. One thread at a time. */
#ifndef SCAN_MEMORY_RANGES_H
#define SCAN_MEMORY_RANGES_H

#include "base/address_range.h"

#include <stddef.h>

/* In order, with no overlap. Zero means empty; free `items`. */
struct range_list {
    struct address_range *items;
    size_t count, capacity;
};

/* If it starts inside the last one, it is merged with that. */
void range_list_append(struct range_list *list, struct address_range range);

/* For a list that was filled in no order: sorts it, and merges what overlaps. */
void range_list_sort(struct range_list *list);

/* How many bytes of the range are in the list. */
uint64_t range_list_overlap(const struct range_list *list, struct address_range range);

#endif
