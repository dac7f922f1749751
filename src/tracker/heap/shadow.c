#include "tracker/heap/shadow.h"

#include "tracker/memory/pages.h"

#include <sys/mman.h>
#include <sys/syscall.h>

size_t shadow_leaf_size(const struct shadow *shadow, enum shadow_level level)
{
    const size_t cells = level == LEVEL_LARGE ? (1U << SHADOW_LEAF_BITS) / SHADOW_LARGE
                         : shadow->spaced     ? SHADOW_SUBSLOT_CELLS
                                              : SHADOW_SUBSLOT_CELLS * SHADOW_SUBSLOTS;
    return cells * shadow_cell_size(level);
}

static void *find_cell(const struct shadow *shadow, enum shadow_level level, uint64_t address)
{
    return shadow_cell(shadow, shadow_leaves(shadow, address), level, address);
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

static void *make_cell(struct shadow *shadow, enum shadow_level level, uint64_t address)
{
    void *cell = find_cell(shadow, level, address);
    if (cell || !fill_slot(&shadow->branches[(address >> (SHADOW_LEAF_BITS + SHADOW_FANOUT_BITS)) % SHADOW_FANOUT],
                           sizeof(struct shadow_branch)))
        return cell;
    struct shadow_leaf *leaves = shadow_leaves(shadow, address);
    void *cells = fill_slot(&leaves[level].mapping, shadow_leaf_size(shadow, level));
    if (cells)
        leaves[level].cells = cells;
    return shadow_cell(shadow, leaves, level, address);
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
        shadow_fill_wide(cell, wide, block);
    return wide != NULL;
}

static bool put_large(struct shadow *shadow, uint64_t address, struct block block)
{
    uint64_t *cell = make_cell(shadow, LEVEL_LARGE, address);
    if (!cell)
        return false;
    if (!shadow_large_holds(block.size)) {
        uint64_t *low = make_cell(shadow, LEVEL_LARGE, address + SHADOW_LARGE);
        uint64_t *high = make_cell(shadow, LEVEL_LARGE, address + SHADOW_LARGE + SHADOW_LARGE);
        if (!low || !high)
            return false;
        *low = block.size << 32;
        *high = block.size >> 32 << 32;
        block.size = 0;
    }
    *cell = shadow_large_make(address, block);
    return true;
}

/* A half that is 0 may have lost its leaf. */
uint64_t shadow_read_huge_size(const struct shadow *shadow, uint64_t address)
{
    const uint64_t *low = find_cell(shadow, LEVEL_LARGE, address + SHADOW_LARGE);
    const uint64_t *high = find_cell(shadow, LEVEL_LARGE, address + SHADOW_LARGE + SHADOW_LARGE);
    return shadow_huge_size(low ? *low : 0, high ? *high : 0);
}

/* A cell of LEVEL_LARGE may belong to a neighbour of this small block, and is then left alone. */
bool shadow_take_stale(struct shadow *shadow, uint64_t address, uint64_t size, struct block *stale)
{
    return shadow_take_small(shadow, NULL, address, stale) ||
           (size >= SHADOW_LARGE && shadow_take_large(shadow, address, true, stale));
}

bool shadow_put(struct shadow *shadow, uint64_t address, struct block block)
{
    return block.size >= SHADOW_LARGE ? put_large(shadow, address, block) : put_small(shadow, address, block);
}

uint64_t shadow_next_leaves(const struct shadow *shadow, uint64_t address)
{
    while (address >> SHADOW_ADDRESS_BITS == 0) {
        const struct shadow_leaf *leaves = shadow_leaves(shadow, address);
        if (leaves && (leaves[LEVEL_BUCKETS].cells || leaves[LEVEL_WIDE].cells || leaves[LEVEL_LARGE].cells))
            break;
        address = (address | ((UINT64_C(1) << (SHADOW_LEAF_BITS + (leaves ? 0 : SHADOW_FANOUT_BITS))) - 1)) + 1;
    }
    return address;
}

void shadow_clear(struct shadow *shadow)
{
    for (uint64_t base = 0; (base = shadow_next_leaves(shadow, base)) >> SHADOW_ADDRESS_BITS == 0;
         base += 1U << SHADOW_LEAF_BITS) {
        const struct shadow_leaf *leaves = shadow_leaves(shadow, base);
        for (enum shadow_level level = 0; level < LEVEL_COUNT; level++)
            if (leaves[level].cells)
                os_call(SYS_madvise, (long)leaves[level].cells, (long)shadow_leaf_size(shadow, level), MADV_DONTNEED);
    }
}

static void visit_leaves(const struct shadow *shadow, uint64_t base, block_visitor *visit, void *context)
{
    const struct shadow_leaf *leaves = shadow_leaves(shadow, base);
    const uint16_t *buckets = leaves[LEVEL_BUCKETS].cells;
    const uint32_t *wide = leaves[LEVEL_WIDE].cells;
    const uint64_t *large = leaves[LEVEL_LARGE].cells;
    for (size_t i = 0, count = buckets ? shadow_leaf_size(shadow, LEVEL_BUCKETS) / sizeof *buckets : 0; i < count; i++)
        if (buckets[i] != BUCKET_NONE)
            visit(shadow_block_of(buckets[i] == BUCKET_WIDE && wide ? wide[i] : buckets_record(buckets[i])), context);
    for (size_t i = 0, count = large ? shadow_leaf_size(shadow, LEVEL_LARGE) / sizeof *large : 0; i < count; i++) {
        struct block block = shadow_large_read(large[i]);
        if (block.account == 0)
            continue;
        if (block.size == 0)
            block.size = shadow_read_huge_size(shadow, base + (uint64_t)i * SHADOW_LARGE);
        visit(block, context);
    }
}

void shadow_visit(const struct shadow *shadow, block_visitor *visit, void *context)
{
    for (uint64_t base = 0; (base = shadow_next_leaves(shadow, base)) >> SHADOW_ADDRESS_BITS == 0;
         base += 1U << SHADOW_LEAF_BITS)
        visit_leaves(shadow, base, visit, context);
}
