/* Room for small items of varying size that are kept for ever. One thread at a time. Zeroed, it is empty. */
#ifndef TRACKER_MEMORY_ARENA_H
#define TRACKER_MEMORY_ARENA_H

#include "tracker/memory/pages.h"

#include <stdbool.h>
#include <string.h>

struct arena {
    char *next;
    size_t room, block_size;
};

/* Each block is twice the one before, up to a limit. */
static inline bool arena_reserve(struct arena *arena, size_t size)
{
    enum { FIRST_BLOCK = 1 << 10, LARGEST_BLOCK = 256 << 10 };
    if (size <= arena->room)
        return true;
    size_t block_size = arena->block_size < LARGEST_BLOCK ? 2 * arena->block_size : LARGEST_BLOCK;
    while (block_size < size || block_size < FIRST_BLOCK)
        block_size += FIRST_BLOCK;
    char *block = pages_carve(block_size, WIRE_PART_TABLES);
    if (block)
        *arena = (struct arena){block, block_size, block_size};
    return block != NULL;
}

/* Copies an item into the room that was reserved. */
static inline const void *arena_keep(struct arena *arena, const void *item, size_t size)
{
    const void *copy = memcpy(arena->next, item, size);
    arena->next += size;
    arena->room -= size;
    return copy;
}

/* Another thread may have been between its two changes. */
static inline void arena_after_fork(struct arena *arena)
{
    *arena = (struct arena){0};
}

#endif
