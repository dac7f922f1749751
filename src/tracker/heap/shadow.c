#include "tracker/heap/shadow.h"

#include "tracker/memory/pages.h"

static const size_t cell_sizes[LEVEL_COUNT] = {
    [LEVEL_BUCKETS] = sizeof(uint16_t), [LEVEL_WIDE] = sizeof(uint32_t), [LEVEL_LARGE] = sizeof(uint64_t)};

/* A large cell holds the account, the block's place in its granule, and its size. The place tells the block from a
 * neighbour that was never recorded. A size that does not fit is 0 here and stands, in halves, in the next two cells,
 * above the account bits: those cells lie inside the block, and with no account they are nobody's record. */
enum {
    LARGE_PLACE_SHIFT = WIRE_ACCOUNT_BITS,
    LARGE_SIZE_SHIFT = LARGE_PLACE_SHIFT + RECORD_SIZE_BITS - SHADOW_ALIGNMENT_BITS,
};

static size_t cells_per_leaf(const struct shadow *shadow, enum shadow_level level)
{
    return level == LEVEL_LARGE ? (1U << SHADOW_LEAF_BITS) / SHADOW_LARGE
           : shadow->spaced     ? SHADOW_SUBSLOT_CELLS
                                : SHADOW_SUBSLOT_CELLS * SHADOW_SUBSLOTS;
}

ALWAYS_INLINE void *find_cell(const struct shadow *shadow, enum shadow_level level, uint64_t address)
{
    char *leaf = shadow_leaf(shadow, level, address);
    const size_t index = level == LEVEL_LARGE ? (size_t)(address % (1U << SHADOW_LEAF_BITS)) / SHADOW_LARGE
                                              : shadow_subslot_start(shadow, address) + shadow_granule(address);
    return leaf ? leaf + cell_sizes[level] * index : NULL;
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

static __attribute__((cold)) void make_leaf(struct shadow *shadow, enum shadow_level level, uint64_t address)
{
    struct shadow_branch *branch = fill_slot(
        &shadow->branches[(address >> (SHADOW_LEAF_BITS + SHADOW_FANOUT_BITS)) % SHADOW_FANOUT], sizeof *branch);
    if (branch)
        fill_slot(&branch->leaves[level][(address >> SHADOW_LEAF_BITS) % SHADOW_FANOUT],
                  cells_per_leaf(shadow, level) * cell_sizes[level]);
}

ALWAYS_INLINE void *make_cell(struct shadow *shadow, enum shadow_level level, uint64_t address)
{
    if (UNLIKELY(!shadow_leaf(shadow, level, address)))
        make_leaf(shadow, level, address);
    return find_cell(shadow, level, address);
}

bool shadow_covers(uint64_t address)
{
    return address % (1U << SHADOW_ALIGNMENT_BITS) == 0 && (uint8_t)(address >> SHADOW_ADDRESS_BITS) == 0;
}

/* In this order, since another thread may fork in between, and the child counts every cell that has a bucket. */
static void put_wide(uint16_t *cell, uint32_t *wide, struct block block)
{
    *wide = record_make(block.account, block.size);
    atomic_signal_fence(memory_order_seq_cst);
    *cell = BUCKET_WIDE;
}

bool shadow_try_to_put_small(const struct shadow *shadow, uint64_t address, struct block block)
{
    const uint16_t bucket = buckets_find(block.account, block.size);
    if (bucket != BUCKET_WIDE)
        return shadow_try_to_put(shadow, address, bucket);
    uint32_t *wide = find_cell(shadow, LEVEL_WIDE, address);
    uint16_t *cell = shadow_bucket_cell(shadow, address);
    if (!wide || !cell || *cell != BUCKET_NONE)
        return false;
    put_wide(cell, wide, block);
    return true;
}

static bool put_small(struct shadow *shadow, uint64_t address, struct block block)
{
    const uint16_t bucket = buckets_find(block.account, block.size);
    uint16_t *cell = make_cell(shadow, LEVEL_BUCKETS, address);
    if (!cell)
        return false;
    if (bucket != BUCKET_WIDE) {
        *cell = bucket;
        return true;
    }
    uint32_t *wide = make_cell(shadow, LEVEL_WIDE, address);
    if (wide)
        put_wide(cell, wide, block);
    return wide != NULL;
}

static bool take_small(struct shadow *shadow, uint64_t address, struct block *block)
{
    uint16_t *cell = shadow_bucket_cell(shadow, address);
    if (!cell || *cell == BUCKET_NONE)
        return false;
    *block = shadow_block_of(*cell == BUCKET_WIDE ? *(uint32_t *)find_cell(shadow, LEVEL_WIDE, address)
                                                  : bucket_table[*cell]);
    *cell = BUCKET_NONE;
    return true;
}

static uint64_t place_bits(uint64_t address)
{
    return address % SHADOW_LARGE >> SHADOW_ALIGNMENT_BITS << LARGE_PLACE_SHIFT;
}

static bool put_large(struct shadow *shadow, uint64_t address, struct block block)
{
    uint64_t *cell = make_cell(shadow, LEVEL_LARGE, address);
    if (!cell)
        return false;
    if (block.size >> (64 - LARGE_SIZE_SHIFT) != 0) {
        uint64_t *low = make_cell(shadow, LEVEL_LARGE, address + SHADOW_LARGE);
        uint64_t *high = make_cell(shadow, LEVEL_LARGE, address + SHADOW_LARGE + SHADOW_LARGE);
        if (!low || !high)
            return false;
        *low = block.size << 32;
        *high = block.size >> 32 << 32;
        block.size = 0;
    }
    *cell = block.size << LARGE_SIZE_SHIFT | place_bits(address) | block.account;
    return true;
}

static struct block read_large(const struct shadow *shadow, uint64_t address, uint64_t cell)
{
    struct block block = {.account = cell % (1U << WIRE_ACCOUNT_BITS), .size = cell >> LARGE_SIZE_SHIFT};
    if (block.account != 0 && block.size == 0) {
        const uint64_t *low = find_cell(shadow, LEVEL_LARGE, address + SHADOW_LARGE);
        const uint64_t *high = find_cell(shadow, LEVEL_LARGE, address + SHADOW_LARGE + SHADOW_LARGE);
        block.size = *high | *low >> 32;
    }
    return block;
}

static bool take_large(struct shadow *shadow, uint64_t address, bool anywhere_in_granule, struct block *block)
{
    uint64_t *cell = find_cell(shadow, LEVEL_LARGE, address);
    if (!cell || (!anywhere_in_granule && (*cell & place_bits(SHADOW_LARGE - 1)) != place_bits(address)))
        return false;
    *block = read_large(shadow, address, *cell);
    if (block->account == 0)
        return false;
    *cell = 0;
    return true;
}

/* A cell of LEVEL_LARGE may belong to a neighbour of this small block, and is then left alone. */
bool shadow_take_stale(struct shadow *shadow, uint64_t address, uint64_t size, struct block *stale)
{
    return take_small(shadow, address, stale) || (size >= SHADOW_LARGE && take_large(shadow, address, true, stale));
}

bool shadow_put(struct shadow *shadow, uint64_t address, struct block block)
{
    return block.size >= SHADOW_LARGE ? put_large(shadow, address, block) : put_small(shadow, address, block);
}

bool shadow_take(struct shadow *shadow, uint64_t address, struct block *block)
{
    return take_small(shadow, address, block) || take_large(shadow, address, false, block);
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

static void visit_leaves(const struct shadow *shadow, uint64_t base, const struct visitor *visitor)
{
    const uint16_t *buckets = shadow_leaf(shadow, LEVEL_BUCKETS, base);
    const uint32_t *wide = shadow_leaf(shadow, LEVEL_WIDE, base);
    const uint64_t *large = shadow_leaf(shadow, LEVEL_LARGE, base);
    for (size_t i = 0, count = buckets ? cells_per_leaf(shadow, LEVEL_BUCKETS) : 0; i < count; i++)
        if (buckets[i] != BUCKET_NONE)
            visit_block(visitor,
                        shadow_block_of(buckets[i] == BUCKET_WIDE && wide ? wide[i] : bucket_table[buckets[i]]));
    for (size_t i = 0, count = large ? cells_per_leaf(shadow, LEVEL_LARGE) : 0; i < count; i++)
        visit_block(visitor, read_large(shadow, base + (uint64_t)i * SHADOW_LARGE, large[i]));
}

void shadow_visit(const struct shadow *shadow, void (*visit)(struct block block, void *context), void *context)
{
    const struct visitor visitor = {visit, context};
    for (uint64_t branch = 0; branch < SHADOW_FANOUT; branch++)
        for (uint64_t leaf = 0; shadow->branches[branch] && leaf < SHADOW_FANOUT; leaf++)
            visit_leaves(shadow, (branch << SHADOW_FANOUT_BITS | leaf) << SHADOW_LEAF_BITS, &visitor);
}
