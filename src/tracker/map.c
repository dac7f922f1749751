#include "tracker/map.h"

#include "tracker/pages.h"

static const struct {
    unsigned granule_bits;
    size_t cell_size;
} planes[PLANE_COUNT] = {
    [PLANE_SMALL] = {MAP_SMALL_BITS, sizeof(uint16_t)},   [PLANE_SMALL_WIDE] = {MAP_SMALL_BITS, sizeof(uint32_t)},
    [PLANE_TINY] = {MAP_TINY_BITS, sizeof(uint16_t)},     [PLANE_TINY_WIDE] = {MAP_TINY_BITS, sizeof(uint32_t)},
    [PLANE_LARGE] = {RECORD_SIZE_BITS, sizeof(uint64_t)},
};

/* A large cell holds the account, the block's place in its granule, and its size. The place tells the block from a
 * neighbour that was never recorded. A size that does not fit is 0 here and stands, in halves, in the next two cells,
 * above the account bits: those cells lie inside the block, and with no account they are nobody's record. */
enum {
    LARGE_PLACE_SHIFT = WIRE_ACCOUNT_BITS,
    LARGE_SIZE_SHIFT = LARGE_PLACE_SHIFT + RECORD_SIZE_BITS - MAP_TINY_BITS,
};

static size_t cells_per_leaf(enum map_plane plane)
{
    return (size_t)1 << (MAP_LEAF_BITS - planes[plane].granule_bits);
}

static void *cell_in(void *leaf, enum map_plane plane, uint64_t address)
{
    return leaf ? (char *)leaf + planes[plane].cell_size * map_cell_index(address, planes[plane].granule_bits) : NULL;
}

static void *find_cell(const struct map *map, enum map_plane plane, uint64_t address)
{
    return cell_in(map_leaf(map, plane, address), plane, address);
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

static void *make_cell(struct map *map, enum map_plane plane, uint64_t address)
{
    void *leaf = map_leaf(map, plane, address);
    if (UNLIKELY(!leaf)) {
        struct map_branch *branch =
            fill_slot(&map->branches[(address >> (MAP_LEAF_BITS + MAP_LEVEL_BITS)) % MAP_LEVEL], sizeof *branch);
        if (branch)
            leaf = fill_slot(&branch->leaves[plane][(address >> MAP_LEAF_BITS) % MAP_LEVEL],
                             cells_per_leaf(plane) * planes[plane].cell_size);
    }
    return cell_in(leaf, plane, address);
}

bool map_covers(uint64_t address)
{
    return address % (1U << MAP_TINY_BITS) == 0 && (uint8_t)(address >> MAP_ADDRESS_BITS) == 0;
}

static bool put_coloured(struct map *map, enum map_plane plane, uint64_t address, uint32_t record, uint16_t colour)
{
    uint16_t *cell = make_cell(map, plane, address);
    if (!cell)
        return false;
    if (colour == COLOUR_WIDE) {
        uint32_t *wide = make_cell(map, plane + 1, address);
        if (!wide)
            return false;
        *wide = record;
    }
    *cell = colour;
    return true;
}

static struct block read_coloured(const struct map *map, enum map_plane plane, uint64_t address, uint16_t colour)
{
    const uint32_t record = colour == COLOUR_WIDE ? *(uint32_t *)find_cell(map, plane + 1, address) : palette[colour];
    return (struct block){.account = record_account(record), .size = record_size(record)};
}

static bool take_coloured(struct map *map, enum map_plane plane, uint64_t address, struct block *block)
{
    uint16_t *cell = map_colour_cell(map, plane, address);
    if (!cell || *cell == COLOUR_NONE)
        return false;
    *block = read_coloured(map, plane, address, *cell);
    *cell = COLOUR_NONE;
    return true;
}

static uint64_t place_bits(uint64_t address)
{
    return address % MAP_LARGE >> MAP_TINY_BITS << LARGE_PLACE_SHIFT;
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

/* A cell that is coarser than the new block may rightly be a neighbour's, and is left alone. */
bool map_take_stale(struct map *map, uint64_t address, uint64_t size, struct block *stale)
{
    const enum map_plane plane = map_plane_for(map, size);
    return take_coloured(map, PLANE_TINY, address, stale) ||
           (plane != PLANE_TINY && take_coloured(map, PLANE_SMALL, address, stale)) ||
           (plane == PLANE_LARGE && take_large(map, address, true, stale));
}

bool map_put(struct map *map, uint64_t address, struct block block, uint16_t colour)
{
    const enum map_plane plane = map_plane_for(map, block.size);
    if (plane == PLANE_LARGE)
        return put_large(map, address, block);
    const uint32_t record = record_make(block.account, block.size);
    return put_coloured(map, plane, address, record, colour != COLOUR_NONE ? colour : palette_colour(record));
}

/* Finest first: a tiny block may share its coarser granules with a neighbour that starts after it. */
bool map_take(struct map *map, uint64_t address, struct block *block)
{
    return take_coloured(map, PLANE_TINY, address, block) || take_coloured(map, PLANE_SMALL, address, block) ||
           take_large(map, address, false, block);
}

struct visitor {
    void (*visit)(struct block block, void *context);
    void *context;
};

static void visit_leaf(const struct map *map, enum map_plane plane, uint64_t base, const struct visitor *visitor)
{
    const void *leaf = map_leaf(map, plane, base);
    for (size_t i = 0; leaf && i < cells_per_leaf(plane); i++) {
        const uint64_t cell = plane == PLANE_LARGE ? ((const uint64_t *)leaf)[i] : ((const uint16_t *)leaf)[i];
        if (cell == 0)
            continue;
        const uint64_t address = base + ((uint64_t)i << planes[plane].granule_bits);
        const struct block block =
            plane == PLANE_LARGE ? read_large(map, address, cell) : read_coloured(map, plane, address, (uint16_t)cell);
        if (block.account != 0)
            visitor->visit(block, visitor->context);
    }
}

void map_visit(const struct map *map, void (*visit)(struct block block, void *context), void *context)
{
    const struct visitor visitor = {visit, context};
    for (uint64_t branch = 0; branch < MAP_LEVEL; branch++) {
        for (uint64_t leaf = 0; map->branches[branch] && leaf < MAP_LEVEL; leaf++) {
            const uint64_t base = (branch << MAP_LEVEL_BITS | leaf) << MAP_LEAF_BITS;
            visit_leaf(map, PLANE_TINY, base, &visitor);
            visit_leaf(map, PLANE_SMALL, base, &visitor);
            visit_leaf(map, PLANE_LARGE, base, &visitor);
        }
    }
}
