/* Shadow memory: from a live block's address to its account and size, with no lock and no search.
 *
 * Each level gives every granule (32 or 1,024 bytes) of the address space a cell. Only the owner of a block touches its
 * cell, and the allocator orders one owner after the next; so any thread may call these, and cells need no fences.
 *
 * glibc's blocks start at least 32 bytes apart. Other allocators put them at any multiple of 8, so there a granule has
 * four cells, its subslots, in arrays that lie far apart. Most blocks are aligned to 32 or 16 bytes, so the pages of
 * the other subslots stay untouched. Choosing by size instead would make each free look in two places, and under
 * jemalloc, which scatters its slabs of tiny blocks, the finer level would be resident nearly everywhere. */
#ifndef TRACKER_HEAP_SHADOW_H
#define TRACKER_HEAP_SHADOW_H

#include "tracker/heap/buckets.h"

#include <stdatomic.h>

struct block {
    uint32_t account;
    uint32_t sample; /* see sampling.h; shadow memory does not keep it */
    uint64_t size;
};

static inline struct block shadow_block_of(uint32_t record)
{
    return (struct block){.account = record_account(record), .size = record_size(record)};
}

enum shadow_level {
    LEVEL_BUCKETS, /* blocks under SHADOW_LARGE bytes: a bucket for each 32 */
    LEVEL_WIDE,    /* the record, where that bucket is BUCKET_WIDE */
    LEVEL_LARGE,   /* 8 bytes for each 1,024; with buckets, whole pages would be almost empty */
    LEVEL_COUNT,
};

enum {
    SHADOW_ALIGNMENT_BITS = 3,
    SHADOW_GRANULE_BITS = 5,
    SHADOW_SUBSLOTS = 1 << (SHADOW_GRANULE_BITS - SHADOW_ALIGNMENT_BITS),
    SHADOW_LARGE = 1 << RECORD_SIZE_BITS,
    SHADOW_LEAF_BITS = 24, /* a leaf shadows 16 MiB, so little address space is reserved */
    SHADOW_SUBSLOT_CELLS = 1 << (SHADOW_LEAF_BITS - SHADOW_GRANULE_BITS),
    SHADOW_FANOUT_BITS = 12,
    SHADOW_FANOUT = 1 << SHADOW_FANOUT_BITS,
    SHADOW_ADDRESS_BITS = SHADOW_LEAF_BITS + 2 * SHADOW_FANOUT_BITS,
};

struct shadow_branch {
    void *_Atomic leaves[LEVEL_COUNT][SHADOW_FANOUT];
};

/* Zeroed, it is empty. */
struct shadow {
    void *_Atomic branches[SHADOW_FANOUT];
    bool spaced; /* even the smallest blocks start a granule apart, so one subslot will do */
};

/* Bits above SHADOW_ADDRESS_BITS are ignored: the top byte may be a pointer tag. */
static inline void *shadow_leaf(const struct shadow *shadow, enum shadow_level level, uint64_t address)
{
    const struct shadow_branch *branch = atomic_load_explicit(
        &shadow->branches[(address >> (SHADOW_LEAF_BITS + SHADOW_FANOUT_BITS)) % SHADOW_FANOUT], memory_order_acquire);
    if (UNLIKELY(!branch))
        return NULL;
    return atomic_load_explicit(&branch->leaves[level][(address >> SHADOW_LEAF_BITS) % SHADOW_FANOUT],
                                memory_order_acquire);
}

/* In a leaf of LEVEL_BUCKETS or LEVEL_WIDE, a cell's index is the sum of these two. */
static inline size_t shadow_granule(uint64_t address)
{
    return (size_t)(address % (1U << SHADOW_LEAF_BITS)) >> SHADOW_GRANULE_BITS;
}

static inline size_t shadow_subslot_start(const struct shadow *shadow, uint64_t address)
{
    return shadow->spaced ? 0 : (size_t)(address >> SHADOW_ALIGNMENT_BITS) % SHADOW_SUBSLOTS * SHADOW_SUBSLOT_CELLS;
}

/* NULL if the address has no cell yet, or lies between two subslots. */
static inline uint16_t *shadow_bucket_cell(const struct shadow *shadow, uint64_t address)
{
    uint16_t *subslot = shadow_leaf(shadow, LEVEL_BUCKETS, address);
    if (UNLIKELY(!subslot))
        return NULL;
    if (UNLIKELY(!shadow->spaced)) {
        if (UNLIKELY(address % (1U << SHADOW_ALIGNMENT_BITS) != 0))
            return NULL;
        subslot += shadow_subslot_start(shadow, address);
    }
    return &subslot[shadow_granule(address)];
}

/* The fast path of shadow_put, which fails if the cell is missing or stale. Adding to the cell makes the first touch of
 * its page a write: reading it first cost a second page fault. */
ALWAYS_INLINE bool shadow_try_to_put(const struct shadow *shadow, uint64_t address, uint16_t bucket)
{
    uint16_t *cell = shadow_bucket_cell(shadow, address);
    if (UNLIKELY(!cell))
        return false;
    *cell += bucket;
    atomic_signal_fence(memory_order_seq_cst);
    if (LIKELY(*cell == bucket))
        return true;
    *cell -= bucket;
    return false;
}

/* The same for a block under SHADOW_LARGE whose bucket is not known, or that has none. */
bool shadow_try_to_put_small(const struct shadow *shadow, uint64_t address, struct block block);

/* Whether an address has a cell to itself: it is a multiple of 8, and within SHADOW_ADDRESS_BITS but for a tag. */
bool shadow_covers(uint64_t address);

/* Before a new block is put: removes a record at its address, whose free must have been missed. */
bool shadow_take_stale(struct shadow *shadow, uint64_t address, uint64_t size, struct block *stale);

/* Fails when shadow memory cannot grow. */
bool shadow_put(struct shadow *shadow, uint64_t address, struct block block);
bool shadow_take(struct shadow *shadow, uint64_t address, struct block *block);

/* No other thread may use it meanwhile. */
void shadow_visit(const struct shadow *shadow, void (*visit)(struct block block, void *context), void *context);

#endif
