/* The blocks that the allocation hooks see. Call these between tracker_enter and tracker_leave.
 *
 * The inline functions are the whole cost of nearly every malloc and free: a look in the thread's cache, one cell
 * of the map, and one line of the ledger. Whatever they cannot do, their slow twin does from the start. */
#ifndef TRACKER_HEAP_H
#define TRACKER_HEAP_H

#include "tracker/context.h"
#include "tracker/map.h"
#include "tracker/segment.h"
#include "tracker/thread.h"

INTERNAL struct map heap_map;

/* A cache key is the context, less its platform tag, above a size under MAP_LARGE plus one; so it is never 0. */
static inline uint64_t heap_cache_key(uint64_t context, uint64_t size)
{
    return context << CONTEXT_TAG_BITS | (size + 1);
}

/* One context's sizes take consecutive entries, so that they do not evict one another. */
static inline struct cached_record *heap_cache_entry(struct thread *thread, uint64_t context, uint64_t size)
{
    const uint64_t first = (context << CONTEXT_TAG_BITS) * UINT64_C(0x9e3779b97f4a7c15) >> (64 - THREAD_CACHE_BITS);
    return &thread->cache[(first + size) % THREAD_CACHE_SIZE];
}

void heap_add_slowly(const void *address, size_t size);
struct block heap_lift_slowly(const void *address);
void heap_drop_slowly(struct block lifted);

/* After the allocator has returned the block. */
static inline __attribute__((always_inline)) void heap_add(const void *address, size_t size)
{
    struct thread *thread = self.thread;
    if (LIKELY(thread && size < MAP_LARGE)) {
        const uint64_t context = context_for_sets(self.context, segment_sets());
        const struct cached_record *cached = heap_cache_entry(thread, context, size);
        uint16_t *cell = LIKELY(heap_map.spaced) || size >= MAP_SMALL
                             ? map_colour_cell(&heap_map, PLANE_SMALL, (uintptr_t)address)
                             : map_colour_cell(&heap_map, PLANE_TINY, (uintptr_t)address);
        if (LIKELY(cached->key == heap_cache_key(context, size) && cached->colour != COLOUR_WIDE && cell &&
                   *cell == COLOUR_NONE && ledger_try(&thread->ledger, ALLOCATED, cached->account, size))) {
            *cell = cached->colour;
            return;
        }
    }
    heap_add_slowly(address, size);
}

/* Takes a block's record out of the map, still counted. That comes before the allocator frees or resizes the block, or
 * another thread could be given the address while its record stands. The account is 0 if there was no record. */
static inline __attribute__((always_inline)) struct block heap_lift(const void *address)
{
    uint16_t *cell = LIKELY(heap_map.spaced) ? NULL : map_colour_cell(&heap_map, PLANE_TINY, (uintptr_t)address);
    if (!cell || *cell == COLOUR_NONE)
        cell = map_colour_cell(&heap_map, PLANE_SMALL, (uintptr_t)address);
    const uint32_t record = LIKELY(cell) ? palette[*cell] : 0;
    if (UNLIKELY(record == 0))
        return heap_lift_slowly(address);
    *cell = COLOUR_NONE;
    return (struct block){record_account(record), record_size(record)};
}

/* Counts a lifted block as freed. Doing so after the allocator's work lets that overlap a cache miss on the cell. */
static inline __attribute__((always_inline)) void heap_drop(struct block lifted)
{
    struct thread *thread = self.thread;
    if (UNLIKELY(lifted.account == 0 || !thread || !ledger_try(&thread->ledger, FREED, lifted.account, lifted.size)))
        heap_drop_slowly(lifted);
}

/* For a lifted block that the allocator has failed to resize. */
void heap_put_back(const void *address, struct block lifted);

/* Counts one change for the calling thread. */
void heap_count(enum change change, struct block block);

/* The account and colour of a block that the calling thread allocates in this context, which has passed
 * context_for_sets. `kind` is the llm_kind whose pause applies. */
struct cached_record heap_record_for(uint64_t context, uint32_t kind, uint64_t size);

#endif
