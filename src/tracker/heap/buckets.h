/* A small block's record, its account and size, takes 30 bits. A program uses few distinct ones, so the map stores a
 * 16-bit colour in its place, and that halves the map. Any thread; only a record that is new takes a lock. */
#ifndef TRACKER_HEAP_BUCKETS_H
#define TRACKER_HEAP_BUCKETS_H

#include "tracker/os/os.h"

#include <stdatomic.h>

enum {
    RECORD_SIZE_BITS = 10,
    COLOUR_NONE = 0,
    COLOUR_WIDE = UINT16_MAX, /* the palette is full: the map keeps the whole record elsewhere */
};

static inline uint32_t record_make(uint32_t account, uint64_t size)
{
    return account << RECORD_SIZE_BITS | (uint32_t)size;
}

static inline uint32_t record_account(uint32_t record)
{
    return record >> RECORD_SIZE_BITS;
}

static inline uint32_t record_size(uint32_t record)
{
    return record & ((1U << RECORD_SIZE_BITS) - 1);
}

/* The record of each colour; 0 for COLOUR_NONE and COLOUR_WIDE, so that one test rules out both. */
INTERNAL uint32_t palette[UINT16_MAX + 1];

/* For each size of an account, the colour that it is likely to have. Accounts overlap, and any thread may overwrite a
 * hint, so it counts only if the palette agrees. That way a site needs one entry in a thread's cache however many
 * sizes it asks for, unless the set Sizes is on. */
typedef _Atomic uint16_t colour_hint;

const colour_hint *palette_hints(uint32_t account);

/* Hints that never hold. */
const colour_hint *palette_no_hints(void);

/* The fast path of palette_colour. */
ALWAYS_INLINE bool palette_try(const colour_hint *hints, uint32_t account, uint64_t size, uint16_t *colour)
{
    *colour = atomic_load_explicit(&hints[size], memory_order_acquire);
    return palette[*colour] == record_make(account, size);
}

uint16_t palette_colour(uint32_t account, uint64_t size);
void palette_after_fork(void);

#endif
