/* Shadow memory: from a live block's address to its account and size, with no lock and no search.
 *
 * Each plane gives every granule of the address space a cell. Only the owner of a block touches its cell, and the
 * allocator orders one owner after the next; so any thread may use a map, and cells need no fences.
 *
 * glibc's blocks start at least a granule apart. Other allocators put them at any multiple of 8, so there a granule has
 * four cells, in four *lanes* that lie far apart. Most blocks are aligned to 32 or 16 bytes, so the pages of the other
 * lanes stay untouched. Choosing by size instead would make each free look in two places, and under jemalloc, which
 * scatters its slabs of tiny blocks, it made the finer plane resident nearly everywhere. */
#ifndef TRACKER_HEAP_SHADOW_H
#define TRACKER_HEAP_SHADOW_H

#include "tracker/heap/buckets.h"

#include <stdatomic.h>

struct block {
    uint32_t account;
    uint32_t sample; /* see sampling.h; 0 in the map itself */
    uint64_t size;
};

static inline struct block map_block_of(uint32_t record)
{
    return (struct block){.account = record_account(record), .size = record_size(record)};
}

enum map_plane {
    PLANE_COLOURS, /* blocks under MAP_LARGE bytes: a colour for each 32 */
    PLANE_WIDE,    /* the record, where that colour is COLOUR_WIDE */
    PLANE_LARGE,   /* 8 bytes for each 1,024; a colour each would leave whole pages of the map almost empty */
    PLANE_COUNT,
};

enum {
    MAP_ALIGNMENT_BITS = 3,
    MAP_GRANULE_BITS = 5,
    MAP_LANES = 1 << (MAP_GRANULE_BITS - MAP_ALIGNMENT_BITS),
    MAP_LARGE = 1 << RECORD_SIZE_BITS,
    MAP_LEAF_BITS = 24, /* a leaf shadows 16 MiB, so the map reserves little address space */
    MAP_LANE_CELLS = 1 << (MAP_LEAF_BITS - MAP_GRANULE_BITS),
    MAP_LEVEL_BITS = 12,
    MAP_LEVEL = 1 << MAP_LEVEL_BITS,
    MAP_ADDRESS_BITS = MAP_LEAF_BITS + 2 * MAP_LEVEL_BITS,
};

struct map_branch {
    void *_Atomic leaves[PLANE_COUNT][MAP_LEVEL];
};

/* Zeroed, it is empty. */
struct map {
    void *_Atomic branches[MAP_LEVEL];
    bool spaced; /* even the smallest blocks start a granule apart, so one lane will do */
};

/* Bits above MAP_ADDRESS_BITS are ignored: the top byte may be a pointer tag. */
static inline void *map_leaf(const struct map *map, enum map_plane plane, uint64_t address)
{
    const struct map_branch *branch = atomic_load_explicit(
        &map->branches[(address >> (MAP_LEAF_BITS + MAP_LEVEL_BITS)) % MAP_LEVEL], memory_order_acquire);
    if (UNLIKELY(!branch))
        return NULL;
    return atomic_load_explicit(&branch->leaves[plane][(address >> MAP_LEAF_BITS) % MAP_LEVEL], memory_order_acquire);
}

/* In a leaf of PLANE_COLOURS or PLANE_WIDE, a cell's index is the sum of these two. */
static inline size_t map_granule(uint64_t address)
{
    return (size_t)(address % (1U << MAP_LEAF_BITS)) >> MAP_GRANULE_BITS;
}

static inline size_t map_lane_start(const struct map *map, uint64_t address)
{
    return map->spaced ? 0 : (size_t)(address >> MAP_ALIGNMENT_BITS) % MAP_LANES * MAP_LANE_CELLS;
}

/* NULL if the address has no cell yet, or lies between two lanes. */
static inline uint16_t *map_colour_cell(const struct map *map, uint64_t address)
{
    uint16_t *lane = map_leaf(map, PLANE_COLOURS, address);
    if (UNLIKELY(!lane))
        return NULL;
    if (UNLIKELY(!map->spaced)) {
        if (UNLIKELY(address % (1U << MAP_ALIGNMENT_BITS) != 0))
            return NULL;
        lane += map_lane_start(map, address);
    }
    return &lane[map_granule(address)];
}

/* The fast path of map_put, which fails if the cell is missing or stale. Adding to the cell makes the first touch of
 * its page a write: reading it first cost a second page fault. */
ALWAYS_INLINE bool map_try_to_put(const struct map *map, uint64_t address, uint16_t colour)
{
    uint16_t *cell = map_colour_cell(map, address);
    if (UNLIKELY(!cell))
        return false;
    *cell += colour;
    atomic_signal_fence(memory_order_seq_cst);
    if (LIKELY(*cell == colour))
        return true;
    *cell -= colour;
    return false;
}

/* The same for a block under MAP_LARGE whose colour is not known, or that has none. */
bool map_try_to_put_small(const struct map *map, uint64_t address, struct block block);

/* Whether an address has a cell to itself: it is a multiple of 8, and within MAP_ADDRESS_BITS but for a tag. */
bool map_covers(uint64_t address);

/* Before a new block is put: removes a record that stands in its way, whose free was therefore missed. */
bool map_take_stale(struct map *map, uint64_t address, uint64_t size, struct block *stale);

/* Fails when the map cannot grow. */
bool map_put(struct map *map, uint64_t address, struct block block);
bool map_take(struct map *map, uint64_t address, struct block *block);

/* No other thread may use the map meanwhile. */
void map_visit(const struct map *map, void (*visit)(struct block block, void *context), void *context);

#endif
