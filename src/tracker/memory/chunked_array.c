#include "tracker/memory/chunked_array.h"

#include "tracker/memory/pages.h"

bool shelf_reserve(struct shelf *shelf, size_t item_size, uint32_t index, enum wire_part part)
{
    const uint32_t chunk = shelf_chunk(index);
    if (!shelf->chunks[chunk])
        shelf->chunks[chunk] = pages_new(item_size * SHELF_FIRST << chunk, part);
    return shelf->chunks[chunk] != NULL;
}
