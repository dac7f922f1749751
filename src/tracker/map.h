/* Shadow memory: from a live block's address to its account and size, with no lock and no search.
 *
 * Live blocks do not overlap, so blocks of at least N bytes start in different N-byte granules. Each plane gives every
 * granule a cell, and a block is kept in the coarsest plane that its size allows. Only the owner of a block touches its
 * cell, and the allocator orders one owner after the next; so any thread may use a map, and cells need no fences. */
#ifndef TRACKER_MAP_H
#define TRACKER_MAP_H

#include "tracker/palette.h"

#include <stdatomic.h>

struct block {
    uint32_t account;
    uint32_t sample; /* see sampling.h; 0 in the map itself */
    uint64_t size;
};

enum map_plane {
    PLANE_SMALL,      /* under MAP_LARGE bytes: a colour for each 32 */
    PLANE_SMALL_WIDE, /* the record, where that colour is COLOUR_WIDE */
    PLANE_TINY,       /* under MAP_SMALL bytes, where the allocator packs them: a colour for each 8 */
    PLANE_TINY_WIDE,
    PLANE_LARGE, /* 8 bytes for each 1,024; a colour each would leave whole pages of the map almost empty */
    PLANE_COUNT,
};

enum {
    MAP_TINY_BITS = 3,
    MAP_SMALL_BITS = 5,
    MAP_SMALL = 1 << MAP_SMALL_BITS,
    MAP_LARGE = 1 << RECORD_SIZE_BITS,
    MAP_LEAF_BITS = 24, /* a leaf shadows 16 MiB, so the map reserves little address space */
    MAP_LEVEL_BITS = 12,
    MAP_LEVEL = 1 << MAP_LEVEL_BITS,
    MAP_ADDRESS_BITS = MAP_LEAF_BITS + 2 * MAP_LEVEL_BITS,
};

struct map_branch {
    void *_Atomic leaves[PLANE_COUNT][MAP_LEVEL];
};

/* Zeroed, it is empty. */
struct map {
    bool spaced; /* even the smallest blocks start MAP_SMALL bytes apart, so PLANE_TINY is not used */
    void *_Atomic branches[MAP_LEVEL];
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

static inline size_t map_cell_index(uint64_t address, unsigned granule_bits)
{
    return (size_t)(address % (1U << MAP_LEAF_BITS)) >> granule_bits;
}

/* For the fast paths: that address's cell in PLANE_SMALL or PLANE_TINY, or NULL if it has none yet. */
static inline uint16_t *map_colour_cell(const struct map *map, enum map_plane plane, uint64_t address)
{
    uint16_t *leaf = map_leaf(map, plane, address);
    return LIKELY(leaf) ? &leaf[map_cell_index(address, plane == PLANE_TINY ? MAP_TINY_BITS : MAP_SMALL_BITS)] : NULL;
}

static inline enum map_plane map_plane_for(const struct map *map, uint64_t size)
{
    return size >= MAP_LARGE ? PLANE_LARGE : map->spaced || size >= MAP_SMALL ? PLANE_SMALL : PLANE_TINY;
}

/* Whether an address has a cell to itself: it is a multiple of 8, and within MAP_ADDRESS_BITS but for a tag. */
bool map_covers(uint64_t address);

/* Before a new block is put: removes a record that stands in its way, whose free was therefore missed. */
bool map_take_stale(struct map *map, uint64_t address, uint64_t size, struct block *stale);

/* Fails when the map cannot grow. `colour` is the palette's for a block under MAP_LARGE, or COLOUR_NONE to look it up.
 */
bool map_put(struct map *map, uint64_t address, struct block block, uint16_t colour);
bool map_take(struct map *map, uint64_t address, struct block *block);

/* No other thread may use the map meanwhile. */
void map_visit(const struct map *map, void (*visit)(struct block block, void *context), void *context);

#endif
