#include "scan/reading/block_index.h"

#include "base/order.h"
#include "base/xalloc.h"
#include "scan/graph/big_array.h"

#include <stdlib.h>

enum { WIDEST_GAP = 64 << 20 };

/* A run of blocks, cut into about as many equal steps as it has blocks. Each step has a slot, with the last block that
 * starts at or before it. One more slot follows the last step's. */
struct block_region {
    uint64_t start, end;
    unsigned shift;
    size_t first_block, end_block, first_slot;
};

size_t blocks_end_of_run(const struct heap_blocks *blocks, size_t first, uint64_t widest_gap)
{
    size_t end = first + 1;
    while (end < blocks->count && blocks->addresses[end] <= block_end(blocks, end - 1) + widest_gap)
        end++;
    return end;
}

static size_t slots_of(const struct block_region *region)
{
    return (size_t)((region->end - region->start) >> region->shift) + 2;
}

static struct block_region region_from(const struct heap_blocks *blocks, size_t first)
{
    const size_t end = blocks_end_of_run(blocks, first, WIDEST_GAP);
    struct block_region region = {
        .start = blocks->addresses[first], .end = block_end(blocks, end - 1), .first_block = first, .end_block = end};
    while ((region.end - region.start) >> region.shift > end - first)
        region.shift++;
    return region;
}

static void fill_slots(const struct block_index *index, const struct block_region *region)
{
    size_t block = region->first_block;
    for (size_t step = 0; step < slots_of(region); step++) {
        const uint64_t address = region->start + ((uint64_t)step << region->shift);
        while (block + 1 < region->end_block && index->blocks->addresses[block + 1] <= address)
            block++;
        index->slots[region->first_slot + step] = (uint32_t)block;
    }
}

void block_index_build(struct block_index *index, const struct heap_blocks *blocks)
{
    *index = (struct block_index){.blocks = blocks};
    size_t capacity = 0, slot_count = 0;
    for (size_t first = 0; first < blocks->count;) {
        struct block_region region = region_from(blocks, first);
        region.first_slot = slot_count;
        slot_count += slots_of(&region);
        XRESERVE(index->regions, capacity, index->region_count + 1);
        index->regions[index->region_count++] = region;
        index->lowest = blocks->addresses[0];
        index->span = region.end - index->lowest;
        first = region.end_block;
    }
    index->slots = big_array_new(slot_count, sizeof *index->slots);
    for (size_t i = 0; i < index->region_count; i++)
        fill_slots(index, &index->regions[i]);
}

void block_index_free(struct block_index *index)
{
    free(index->regions);
    big_array_free(index->slots);
    *index = (struct block_index){0};
}

/* NULL outside every region. */
static const uint32_t *slot_of(const struct block_index *index, uint64_t address)
{
    const size_t at = PARTITION_POINT(i, index->region_count, index->regions[i].end <= address);
    if (at == index->region_count || address < index->regions[at].start)
        return NULL;
    const struct block_region *region = &index->regions[at];
    return &index->slots[region->first_slot + ((address - region->start) >> region->shift)];
}

static uint32_t search_slot(const struct heap_blocks *blocks, const uint32_t *slot, uint64_t address)
{
    if (!slot)
        return NO_BLOCK;
    uint32_t block = slot[0];
    for (uint32_t count = slot[1] - block + 1; count > 1; count -= count / 2)
        block += blocks->addresses[block + count / 2] <= address ? count / 2 : 0;
    return address == blocks->addresses[block] || address < block_end(blocks, block) ? block : NO_BLOCK;
}

uint32_t block_index_find(const struct block_index *index, uint64_t address)
{
    return search_slot(index->blocks, slot_of(index, address), address);
}

void block_index_find_all(const struct block_index *index, const uint64_t *addresses, uint32_t *blocks, size_t count)
{
    enum { AHEAD = 16, RING = 4 * AHEAD };
    const uint32_t *slots[RING] = {0};
    for (size_t i = 0; i < count + 2 * AHEAD; i++) {
        if (i < count)
            __builtin_prefetch(slots[i % RING] = slot_of(index, addresses[i]));
        const size_t fetched = i - AHEAD, due = i - 2 * AHEAD; /* these wrap around at first */
        if (fetched < count && slots[fetched % RING])
            __builtin_prefetch(&index->blocks->addresses[*slots[fetched % RING] + 1]);
        if (due < count)
            blocks[due] = search_slot(index->blocks, slots[due % RING], addresses[due]);
    }
}
