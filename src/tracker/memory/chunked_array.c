#include "tracker/memory/chunked_array.h"

#include "tracker/memory/pages.h"

bool chunked_array_reserve(struct chunked_array *array, size_t item_size, uint32_t index, enum wire_part part)
{
    const uint32_t chunk = chunked_array_chunk(index);
    if (!array->chunks[chunk])
        array->chunks[chunk] = pages_carve(item_size * CHUNKED_ARRAY_FIRST << chunk, part);
    return array->chunks[chunk] != NULL;
}
