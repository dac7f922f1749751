/* Fills a struct heap_blocks, in order of address. One thread at a time. */
#ifndef SCAN_BLOCKS_BLOCK_LIST_H
#define SCAN_BLOCKS_BLOCK_LIST_H

#include "scan/blocks/blocks.h"

void block_list_grow(struct heap_blocks *blocks);
void block_list_add_huge(struct heap_blocks *blocks, uint64_t size);

/* There must be room. Its origin is left unset. */
static inline void block_list_put(struct heap_blocks *blocks, uint64_t address, uint64_t size)
{
    if (size >= UINT32_MAX)
        block_list_add_huge(blocks, size);
    blocks->addresses[blocks->count] = address;
    blocks->sizes[blocks->count++] = size < UINT32_MAX ? (uint32_t)size : UINT32_MAX;
}

static inline void block_list_add(struct heap_blocks *blocks, uint64_t address, uint64_t size)
{
    if (blocks->count == blocks->capacity)
        block_list_grow(blocks);
    block_list_put(blocks, address, size);
}

/* Gives the blocks origins, where the tracker is there. */
void block_list_keep_origins(struct heap_blocks *blocks);

#endif
