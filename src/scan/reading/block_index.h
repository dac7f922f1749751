/* Finds the block that an address points into. Once it is built, any thread may search it. */
#ifndef SCAN_READING_BLOCK_INDEX_H
#define SCAN_READING_BLOCK_INDEX_H

#include "scan/blocks/blocks.h"

#define NO_BLOCK UINT32_MAX

struct block_index {
    const struct heap_blocks *blocks;
    uint64_t lowest, span; /* of all blocks */
    struct block_region *regions;
    size_t region_count;
    uint32_t *slots;
};

void block_index_build(struct block_index *index, const struct heap_blocks *blocks);
void block_index_free(struct block_index *index);

/* A quick test that most words fail. */
static inline bool block_index_may_hold(const struct block_index *index, uint64_t address)
{
    return address - index->lowest < index->span;
}

uint32_t block_index_find(const struct block_index *index, uint64_t address);

/* The same for many addresses, whose cache misses then overlap. */
void block_index_find_all(const struct block_index *index, const uint64_t *addresses, uint32_t *blocks, size_t count);

/* Where the run of blocks ends that begins with `first` and has no wider gap. */
size_t blocks_end_of_run(const struct heap_blocks *blocks, size_t first, uint64_t widest_gap);

/* An empty block counts as one byte, so that a pointer can keep it. */
static inline uint64_t block_end(const struct heap_blocks *blocks, size_t block)
{
    return blocks->addresses[block] + (blocks->sizes[block] > 0 ? heap_block_size(blocks, block) : 1);
}

#endif
