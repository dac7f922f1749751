/* Addresses from `start` up to, but not including, `end`. Safe on any thread. */
#ifndef BASE_ADDRESS_RANGE_H
#define BASE_ADDRESS_RANGE_H

#include <stdbool.h>
#include <stdint.h>

struct address_range {
    uint64_t start, end;
};

static inline bool range_has(struct address_range range, uint64_t address)
{
    return address >= range.start && address < range.end;
}

#endif
