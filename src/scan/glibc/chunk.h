/* The header that glibc's malloc puts before each block, on 64-bit machines. */
#ifndef SCAN_GLIBC_CHUNK_H
#define SCAN_GLIBC_CHUNK_H

#include <stdint.h>

struct chunk {
    uint64_t previous_size; /* if that chunk is free, and otherwise the last of its data; see also mapped_chunks.c */
    uint64_t head;          /* the size, and enum chunk_flag */
};

enum chunk_flag { CHUNK_PREVIOUS_IN_USE = 1, CHUNK_MAPPED = 2, CHUNK_OF_THREAD_ARENA = 4, CHUNK_FLAGS = 7 };

enum {
    CHUNK_ALIGNMENT = 16,
    CHUNK_HEADER = sizeof(struct chunk),
    CHUNK_OVERHEAD = sizeof(uint64_t), /* its size less its usable bytes, unless it is mapped */
    CHUNK_MIN_SIZE = 32,
    CHUNK_FREE_HEADER = 48, /* with a free chunk's links */
    FENCE_SIZE = 16,        /* two chunks of this size close memory that the arena has grown out of */
};

static inline uint64_t chunk_size(struct chunk chunk)
{
    return chunk.head & ~(uint64_t)CHUNK_FLAGS;
}

/* A link of a tcache or a fastbin that is stored at `address` with safe-linking. */
static inline uint64_t reveal_link(uint64_t address, uint64_t stored)
{
    return stored ^ address >> 12;
}

/* `unit` is a power of two. */
static inline uint64_t align_down(uint64_t value, uint64_t unit)
{
    return value & ~(unit - 1);
}

static inline uint64_t align_up(uint64_t value, uint64_t unit)
{
    return align_down(value + unit - 1, unit);
}

#endif
