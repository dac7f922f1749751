/* Sets of addresses. One thread at a time. */
#ifndef SCAN_MEMORY_RANGES_H
#define SCAN_MEMORY_RANGES_H

#include "scan/blocks/blocks.h"

static inline bool range_has(struct address_range range, uint64_t address)
{
    return address >= range.start && address < range.end;
}

/* In order, with no overlap. Zero means empty; free `items`. */
struct range_list {
    struct address_range *items;
    size_t count, capacity;
};

/* It may overlap the last one, and is then merged with it. */
void range_list_append(struct range_list *list, struct address_range range);

/* How many bytes of the range are in the list. */
uint64_t range_list_overlap(const struct range_list *list, struct address_range range);

#endif
