#include "tracker/heap/shadow.h"

#include "tracker/memory/pages.h"

static const size_t cell_sizes[PLANE_COUNT] = {
    [PLANE_COLOURS] = sizeof(uint16_t), [PLANE_WIDE] = sizeof(uint32_t), [PLANE_LARGE] = sizeof(uint64_t)};

/* A large cell holds the account, the block's place in its granule, and its size. The place tells the block from a
 * neighbour that was never recorded. A size that does not fit is 0 here and stands, in halves, in the next two cells,
 * above the account bits: those cells lie inside the block, and with no account they are nobody's record. */
enum {
    LARGE_PLACE_SHIFT = WIRE_ACCOUNT_BITS,
    LARGE_SIZE_SHIFT = LARGE_PLACE_SHIFT + RECORD_SIZE_BITS - MAP_ALIGNMENT_BITS,
};

static size_t cells_per_leaf(const struct map *map, enum map_plane plane)
{
    return plane == PLANE_LARGE ? (1U << MAP_LEAF_BITS) / MAP_LARGE
           : map->spaced        ? MAP_LANE_CELLS
                                : MAP_LANE_CELLS * MAP_LANES;
}

ALWAYS_INLINE void *find_cell(const struct map *map, enum map_plane plane, uint64_t address)
{
    char *leaf = map_leaf(map, plane, address);
    const size_t index = plane == PLANE_LARGE ? (size_t)(address % (1U << MAP_LEAF_BITS)) / MAP_LARGE
                                              : map_lane_start(map, address) + map_granule(address);
    return leaf ? leaf + cell_sizes[plane] * index : NULL;
}

static void *fill_slot(void *_Atomic *slot, size_t size)
{
    void *present = *slot;
    void *made = present ? NULL : pages_new(size, WIRE_PART_MAP);
    if (!made || atomic_compare_exchange_strong(slot, &present, made))
        return present ? present : made;
    pages_free(made, size);
    return present;
}

static __attribute__((cold)) void make_leaf(struct map *map, enum map_plane plane, uint64_t address)
{
    struct map_branch *branch =
        fill_slot(&map->branches[(address >> (MAP_LEAF_BITS + MAP_LEVEL_BITS)) % MAP_LEVEL], sizeof *branch);
    if (branch)
        fill_slot(&branch->leaves[plane][(address >> MAP_LEAF_BITS) % MAP_LEVEL],
                  cells_per_leaf(map, plane) * cell_sizes[plane]);
}

ALWAYS_INLINE void *make_cell(struct map *map, enum map_plane plane, uint64_t address)
{
    if (UNLIKELY(!map_leaf(map, plane, address)))
        make_leaf(map, plane, address);
    return find_cell(map, plane, address);
}

bool map_covers(uint64_t address)
{
    return address % (1U << MAP_ALIGNMENT_BITS) == 0 && (uint8_t)(address >> MAP_ADDRESS_BITS) == 0;
}

/* In this order, since another thread may fork in between, and the child counts every cell that has a colour. */
static void put_wide(uint16_t *cell, uint32_t *wide, struct block block)
{
    *wide = record_make(block.account, block.size);
    atomic_signal_fence(memory_order_seq_cst);
    *cell = COLOUR_WIDE;
}

bool map_try_to_put_small(const struct map *map, uint64_t address, struct block block)
{
    const uint16_t colour = palette_colour(block.account, block.size);
    if (colour != COLOUR_WIDE)
        return map_try_to_put(map, address, colour);
    uint32_t *wide = find_cell(map, PLANE_WIDE, address);
    uint16_t *cell = map_colour_cell(map, address);
    if (!wide || !cell || *cell != COLOUR_NONE)
        return false;
    put_wide(cell, wide, block);
    return true;
}

static bool put_coloured(struct map *map, uint64_t address, struct block block)
{
    const uint16_t colour = palette_colour(block.account, block.size);
    uint16_t *cell = make_cell(map, PLANE_COLOURS, address);
    if (!cell)
        return false;
    if (colour != COLOUR_WIDE) {
        *cell = colour;
        return true;
    }
    uint32_t *wide = make_cell(map, PLANE_WIDE, address);
    if (wide)
        put_wide(cell, wide, block);
    return wide != NULL;
}

static bool take_coloured(struct map *map, uint64_t address, struct block *block)
{
    uint16_t *cell = map_colour_cell(map, address);
    if (!cell || *cell == COLOUR_NONE)
        return false;
    *block = map_block_of(*cell == COLOUR_WIDE ? *(uint32_t *)find_cell(map, PLANE_WIDE, address) : palette[*cell]);
    *cell = COLOUR_NONE;
    return true;
}

static uint64_t place_bits(uint64_t address)
{
    return address % MAP_LARGE >> MAP_ALIGNMENT_BITS << LARGE_PLACE_SHIFT;
}

static bool put_large(struct map *map, uint64_t address, struct block block)
{
    uint64_t *cell = make_cell(map, PLANE_LARGE, address);
    if (!cell)
        return false;
    if (block.size >> (64 - LARGE_SIZE_SHIFT) != 0) {
        uint64_t *low = make_cell(map, PLANE_LARGE, address + MAP_LARGE);
        uint64_t *high = make_cell(map, PLANE_LARGE, address + MAP_LARGE + MAP_LARGE);
        if (!low || !high)
            return false;
        *low = block.size << 32;
        *high = block.size >> 32 << 32;
        block.size = 0;
    }
    *cell = block.size << LARGE_SIZE_SHIFT | place_bits(address) | block.account;
    return true;
}

static struct block read_large(const struct map *map, uint64_t address, uint64_t cell)
{
    struct block block = {.account = cell % (1U << WIRE_ACCOUNT_BITS), .size = cell >> LARGE_SIZE_SHIFT};
    if (block.account != 0 && block.size == 0) {
        const uint64_t *low = find_cell(map, PLANE_LARGE, address + MAP_LARGE);
        const uint64_t *high = find_cell(map, PLANE_LARGE, address + MAP_LARGE + MAP_LARGE);
        block.size = *high | *low >> 32;
    }
    return block;
}

static bool take_large(struct map *map, uint64_t address, bool anywhere_in_granule, struct block *block)
{
    uint64_t *cell = find_cell(map, PLANE_LARGE, address);
    if (!cell || (!anywhere_in_granule && (*cell & place_bits(MAP_LARGE - 1)) != place_bits(address)))
        return false;
    *block = read_large(map, address, *cell);
    if (block->account == 0)
        return false;
    *cell = 0;
    return true;
}

/* A large cell may rightly be a small block's neighbour's, and is then left alone. */
bool map_take_stale(struct map *map, uint64_t address, uint64_t size, struct block *stale)
{
    return take_coloured(map, address, stale) || (size >= MAP_LARGE && take_large(map, address, true, stale));
}

bool map_put(struct map *map, uint64_t address, struct block block)
{
    return block.size >= MAP_LARGE ? put_large(map, address, block) : put_coloured(map, address, block);
}

bool map_take(struct map *map, uint64_t address, struct block *block)
{
    return take_coloured(map, address, block) || take_large(map, address, false, block);
}

struct visitor {
    void (*visit)(struct block block, void *context);
    void *context;
};

static void visit_block(const struct visitor *visitor, struct block block)
{
    if (block.account != 0)
        visitor->visit(block, visitor->context);
}

static void visit_leaves(const struct map *map, uint64_t base, const struct visitor *visitor)
{
    const uint16_t *colours = map_leaf(map, PLANE_COLOURS, base);
    const uint32_t *wide = map_leaf(map, PLANE_WIDE, base);
    const uint64_t *large = map_leaf(map, PLANE_LARGE, base);
    for (size_t i = 0, count = colours ? cells_per_leaf(map, PLANE_COLOURS) : 0; i < count; i++)
        if (colours[i] != COLOUR_NONE)
            visit_block(visitor, map_block_of(colours[i] == COLOUR_WIDE && wide ? wide[i] : palette[colours[i]]));
    for (size_t i = 0, count = large ? cells_per_leaf(map, PLANE_LARGE) : 0; i < count; i++)
        visit_block(visitor, read_large(map, base + (uint64_t)i * MAP_LARGE, large[i]));
}

void map_visit(const struct map *map, void (*visit)(struct block block, void *context), void *context)
{
    const struct visitor visitor = {visit, context};
    for (uint64_t branch = 0; branch < MAP_LEVEL; branch++)
        for (uint64_t leaf = 0; map->branches[branch] && leaf < MAP_LEVEL; leaf++)
            visit_leaves(map, (branch << MAP_LEVEL_BITS | leaf) << MAP_LEAF_BITS, &visitor);
}
