/* Reads the tracker's record of each heap block out of an image of the process. Any thread. */
#ifndef SCAN_BLOCKS_BLOCK_MAP_H
#define SCAN_BLOCKS_BLOCK_MAP_H

#include "inject/image.h"
#include "wire/layout.h"

struct block_record {
    uint64_t address; /* where the map `is_spaced`, a small block's is rounded down to 32 bytes */
    uint64_t size;    /* as requested */
    uint32_t account;
    uint32_t estimate; /* the account of its sampled stack, or 0 */
};

/* Whether the thread is inside a hook, so that a block may be on its way into or out of the map. */
bool block_map_is_busy(const struct wire_block_map *map, const struct image *image, const struct image_thread *thread);

/* Gives the next records, in order of address. Returns false to stop. */
typedef bool block_records_visitor(const struct block_record *records, size_t count, void *context);

/* False if the visitor has stopped it, or the map cannot be read. */
bool block_map_visit(const struct wire_block_map *map, const struct image *image, block_records_visitor *visit,
                     void *context);

#endif
