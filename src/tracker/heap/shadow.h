/* Shadow memory: from a live block's address to its account and size, with no lock and no search.
 *
 * Each level gives every granule (32 or 1,024 bytes) of the address space a cell. Only the owner of a block touches its
 * cell, and the allocator orders one owner after the next; so any thread may call these, and cells need no fences.
 *
 * glibc's blocks start at least 32 bytes apart. Other allocators put them at any multiple of 8, so there a granule has
 * four cells, its subslots, in arrays that lie far apart. Most blocks are aligned to 32 or 16 bytes, so the pages of
 * the other subslots stay untouched. Choosing by size instead would make each free look in two places, and under
 * jemalloc, which scatters its slabs of tiny blocks, the finer level would be resident nearly everywhere.
 *
 * Pages of empty cells are given back now and then, so whoever fills a cell must keep to shadow_trim.h. */
#ifndef TRACKER_HEAP_SHADOW_H
#define TRACKER_HEAP_SHADOW_H

#include "tracker/heap/buckets.h"

#include <stdatomic.h>

typedef void block_visitor(struct block block, void *context);

/* Zeroed, it is empty. */
struct shadow {
    void *_Atomic branches[SHADOW_FANOUT];
    bool spaced; /* even the smallest blocks start a granule apart, so one subslot will do */
};

/* Whether an address has a cell to itself: it is a multiple of 8, and within SHADOW_ADDRESS_BITS but for a tag. */
static inline bool shadow_covers(uint64_t address)
{
    return address % (1U << SHADOW_ALIGNMENT_BITS) == 0 && (uint8_t)(address >> SHADOW_ADDRESS_BITS) == 0;
}

/* One for each level, or NULL. Bits above SHADOW_ADDRESS_BITS are ignored: the top byte may be a pointer tag. */
static inline struct shadow_leaf *shadow_leaves(const struct shadow *shadow, uint64_t address)
{
    struct shadow_branch *branch = atomic_load_explicit(
        &shadow->branches[(address >> (SHADOW_LEAF_BITS + SHADOW_FANOUT_BITS)) % SHADOW_FANOUT], memory_order_acquire);
    return LIKELY(branch) ? branch->leaves[(address >> SHADOW_LEAF_BITS) % SHADOW_FANOUT] : NULL;
}

size_t shadow_leaf_size(const struct shadow *shadow, enum shadow_level level);

/* In cells, from the start of a leaf of LEVEL_BUCKETS or LEVEL_WIDE. */
static inline size_t shadow_subslot_start(uint64_t address)
{
    return (size_t)(address >> SHADOW_ALIGNMENT_BITS) % SHADOW_SUBSLOTS * SHADOW_SUBSLOT_CELLS;
}

/* NULL if there is none yet. `leaves` are the address's. */
ALWAYS_INLINE void *shadow_cell(const struct shadow *shadow, const struct shadow_leaf *leaves, enum shadow_level level,
                                uint64_t address)
{
    char *cells = leaves ? atomic_load_explicit(&leaves[level].cells, memory_order_acquire) : NULL;
    const size_t offset = (size_t)(address % (1U << SHADOW_LEAF_BITS));
    const size_t index = level == LEVEL_LARGE
                             ? offset / SHADOW_LARGE
                             : (offset >> SHADOW_GRANULE_BITS) + (shadow->spaced ? 0 : shadow_subslot_start(address));
    return cells ? cells + shadow_cell_size(level) * index : NULL;
}

/* The leaves of LEVEL_BUCKETS that one thread has used, which spares its fast path the walk from the root. Zeroed, it
 * is empty. */
enum { SHADOW_CACHED_LEAVES = 256, SHADOW_LEAF_MASK = (1U << SHADOW_LEAF_BITS) - 1 };

struct leaf_cache {
    uintptr_t last_addresses[SHADOW_CACHED_LEAVES];
    uintptr_t origins[SHADOW_CACHED_LEAVES]; /* where the cell of address 0 would be */
};

ALWAYS_INLINE bool leaf_cache_find(const struct leaf_cache *cache, const struct shadow *shadow, uintptr_t address,
                                   uint16_t **cell)
{
    const size_t at = (address >> SHADOW_LEAF_BITS) % SHADOW_CACHED_LEAVES;
    if (UNLIKELY(cache->last_addresses[at] != (address | SHADOW_LEAF_MASK)))
        return false;
    *cell = (uint16_t *)(cache->origins[at] + (address >> SHADOW_GRANULE_BITS) * sizeof **cell);
    if (LIKELY(shadow->spaced))
        return true;
    *cell += shadow_subslot_start(address);
    return address % (1U << SHADOW_ALIGNMENT_BITS) == 0;
}

static inline void leaf_cache_add(struct leaf_cache *cache, uintptr_t address, const uint16_t *cells)
{
    const size_t at = (address >> SHADOW_LEAF_BITS) % SHADOW_CACHED_LEAVES;
    cache->origins[at] = (uintptr_t)cells - (address >> SHADOW_LEAF_BITS) * SHADOW_SUBSLOT_CELLS * sizeof *cells;
    atomic_signal_fence(memory_order_seq_cst);
    cache->last_addresses[at] = address | SHADOW_LEAF_MASK;
}

/* Fails if the cell is stale. Negating it makes the first touch of its page a write: reading it first cost a second
 * page fault. */
ALWAYS_INLINE bool shadow_try_to_fill(uint16_t *cell, uint16_t bucket)
{
    *cell = (uint16_t) - *cell;
    atomic_signal_fence(memory_order_seq_cst);
    if (LIKELY(*cell == BUCKET_NONE)) {
        *cell = bucket;
        return true;
    }
    atomic_signal_fence(memory_order_seq_cst);
    *cell = (uint16_t) - *cell;
    return false;
}

/* In this order, since another thread may fork in between, and the child counts every cell that has a bucket. */
static inline void shadow_fill_wide(uint16_t *cell, uint32_t *wide, struct block block)
{
    *wide = record_make(block.account, block.size);
    atomic_signal_fence(memory_order_seq_cst);
    *cell = BUCKET_WIDE;
}

/* shadow_put for a block under SHADOW_LARGE, where the leaves are there and nothing is stale. */
ALWAYS_INLINE bool shadow_try_to_put_small(const struct shadow *shadow, struct leaf_cache *cache, uint64_t address,
                                           struct block block)
{
    const struct shadow_leaf *leaves = shadow_leaves(shadow, address);
    uint16_t *cell = shadow_cell(shadow, leaves, LEVEL_BUCKETS, address);
    if (UNLIKELY(!cell))
        return false;
    leaf_cache_add(cache, (uintptr_t)address, leaves[LEVEL_BUCKETS].mapping);
    const uint16_t bucket = buckets_find(block.account, block.size);
    if (LIKELY(bucket != BUCKET_WIDE))
        return shadow_try_to_fill(cell, bucket);
    uint32_t *wide = shadow_cell(shadow, leaves, LEVEL_WIDE, address);
    if (!wide || *cell != BUCKET_NONE)
        return false;
    shadow_fill_wide(cell, wide, block);
    return true;
}

/* Before a new block is put: removes a record at its address, whose free must have been missed. */
bool shadow_take_stale(struct shadow *shadow, uint64_t address, uint64_t size, struct block *stale);

/* Fails when shadow memory cannot grow. */
bool shadow_put(struct shadow *shadow, uint64_t address, struct block block);

/* The size of a block that is too large for its cell. */
uint64_t shadow_read_huge_size(const struct shadow *shadow, uint64_t address);

/* `cache` may be NULL. */
ALWAYS_INLINE bool shadow_take_small(const struct shadow *shadow, struct leaf_cache *cache, uint64_t address,
                                     struct block *block)
{
    const struct shadow_leaf *leaves = shadow_leaves(shadow, address);
    uint16_t *cell = shadow_cell(shadow, leaves, LEVEL_BUCKETS, address);
    if (!cell || *cell == BUCKET_NONE)
        return false;
    if (cache)
        leaf_cache_add(cache, (uintptr_t)address, leaves[LEVEL_BUCKETS].mapping);
    uint32_t *wide = *cell == BUCKET_WIDE ? shadow_cell(shadow, leaves, LEVEL_WIDE, address) : NULL;
    *block = shadow_block_of(wide ? *wide : buckets_record(*cell));
    *cell = BUCKET_NONE;
    atomic_signal_fence(memory_order_seq_cst);
    if (wide)
        *wide = 0;
    return true;
}

ALWAYS_INLINE bool shadow_take_large(const struct shadow *shadow, uint64_t address, bool anywhere_in_granule,
                                     struct block *block)
{
    uint64_t *cell = shadow_cell(shadow, shadow_leaves(shadow, address), LEVEL_LARGE, address);
    if (!cell || !(anywhere_in_granule || shadow_large_is_at(*cell, address)))
        return false;
    *block = shadow_large_read(*cell);
    if (block->account == 0)
        return false;
    if (UNLIKELY(block->size == 0))
        block->size = shadow_read_huge_size(shadow, address);
    *cell = 0;
    return true;
}

ALWAYS_INLINE bool shadow_take(const struct shadow *shadow, struct leaf_cache *cache, uint64_t address,
                               struct block *block)
{
    return shadow_take_small(shadow, cache, address, block) || shadow_take_large(shadow, address, false, block);
}

/* The first address from that one on that has leaves, or else one that is past SHADOW_ADDRESS_BITS. */
uint64_t shadow_next_leaves(const struct shadow *shadow, uint64_t address);

/* Empties every cell, and gives the pages back. */
void shadow_clear(struct shadow *shadow);

/* No other thread may use it meanwhile. */
void shadow_visit(const struct shadow *shadow, block_visitor *visit, void *context);

#endif
