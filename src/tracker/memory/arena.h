/* Room for small items of varying size that are kept for ever. One thread at a time. Zeroed, it is empty. */
#ifndef TRACKER_MEMORY_ARENA_H
#define TRACKER_MEMORY_ARENA_H

#include "tracker/memory/pages.h"

#include <stdbool.h>
#include <string.h>

struct arena {
    char *next;
    size_t room;
};

static inline bool arena_reserve(struct arena *arena, size_t size)
{
    enum { BLOCK_SIZE = 256 << 10 };
    char *block = size > arena->room ? pages_new(BLOCK_SIZE, WIRE_PART_TABLES) : NULL;
    if (block)
        *arena = (struct arena){block, BLOCK_SIZE};
    return size <= arena->room;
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
    arena->room = 0;
}

#endif
