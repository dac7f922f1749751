/* A growing array whose items never move, so that they can be read without a lock. One thread at a time may grow it.
 * Each chunk is twice the one before. */
#ifndef TRACKER_MEMORY_CHUNKED_ARRAY_H
#define TRACKER_MEMORY_CHUNKED_ARRAY_H

#include "wire/layout.h"

#include <stdbool.h>
#include <stddef.h>

enum { SHELF_FIRST_BITS = 6, SHELF_FIRST = 1 << SHELF_FIRST_BITS };

struct shelf {
    char *chunks[32 - SHELF_FIRST_BITS];
};

static inline uint32_t shelf_chunk(uint32_t index)
{
    return (uint32_t)(31 - SHELF_FIRST_BITS - __builtin_clz(index + SHELF_FIRST));
}

static inline void *shelf_item(const struct shelf *shelf, size_t item_size, uint32_t index)
{
    const uint32_t chunk = shelf_chunk(index);
    return shelf->chunks[chunk] + item_size * (index + SHELF_FIRST - ((uint32_t)SHELF_FIRST << chunk));
}

/* Makes room for that item, which starts zeroed. */
bool shelf_reserve(struct shelf *shelf, size_t item_size, uint32_t index, enum wire_part part);

#endif
