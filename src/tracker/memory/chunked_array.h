/* A growing array whose items never move, so that they can be read without a lock. One thread at a time may grow it.
 * Each chunk is twice the one before. */
#ifndef TRACKER_MEMORY_CHUNKED_ARRAY_H
#define TRACKER_MEMORY_CHUNKED_ARRAY_H

#include "wire/layout.h"

#include <stdbool.h>
#include <stddef.h>

enum { CHUNKED_ARRAY_FIRST_BITS = 6, CHUNKED_ARRAY_FIRST = 1 << CHUNKED_ARRAY_FIRST_BITS };

struct chunked_array {
    char *chunks[32 - CHUNKED_ARRAY_FIRST_BITS];
};

static inline uint32_t chunked_array_chunk(uint32_t index)
{
    return (uint32_t)(31 - CHUNKED_ARRAY_FIRST_BITS - __builtin_clz(index + CHUNKED_ARRAY_FIRST));
}

static inline void *chunked_array_item(const struct chunked_array *array, size_t item_size, uint32_t index)
{
    const uint32_t chunk = chunked_array_chunk(index);
    return array->chunks[chunk] + item_size * (index + CHUNKED_ARRAY_FIRST - ((uint32_t)CHUNKED_ARRAY_FIRST << chunk));
}

/* Makes room for that item, which starts zeroed. */
bool chunked_array_reserve(struct chunked_array *array, size_t item_size, uint32_t index, enum wire_part part);

#endif
