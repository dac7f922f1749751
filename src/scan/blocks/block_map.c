#include "scan/blocks/block_map.h"

#include "base/order.h"
#include "base/xalloc.h"
#include "wire/shadow.h"

#include <stdlib.h>
#include <sys/mman.h>

enum {
    BATCH = 4096,
    MAX_SLOTS = 1 << 27,
    SMALL_CELLS = SHADOW_SUBSLOT_CELLS * SHADOW_SUBSLOTS,
    LARGE_CELLS = (1 << SHADOW_LEAF_BITS) / SHADOW_LARGE,
    GRANULE = 1 << SHADOW_GRANULE_BITS,
};

struct walk {
    const struct wire_block_map *map;
    const struct image *image;
    block_records_visitor *visit;
    void *context;
    bool failed;

    /* The records that are not in the finest level, in order. */
    struct block_record *others;
    size_t other_count, other_capacity, next_other;

    struct block_record batch[BATCH];
    size_t batch_count;

    struct bucket buckets[UINT16_MAX + 1];
    struct shadow_branch branch;
    uint16_t small[SMALL_CELLS];
    uint32_t wide[SMALL_CELLS];
    uint64_t large[LARGE_CELLS];
};

static bool fetch(struct walk *walk, uint64_t address, void *buffer, size_t size)
{
    walk->failed |= image_read(walk->image, address, buffer, size) != size;
    return !walk->failed;
}

bool block_map_is_busy(const struct wire_block_map *map, const struct image *image, const struct image_thread *thread)
{
    uint64_t busy = 0;
    image_read(image, thread->thread_pointer + (uint64_t)map->busy, &busy, sizeof busy);
    return busy != 0 && busy != WIRE_BUSY_WITHOUT_BLOCKS;
}

/* Calls `visit` with the leaves of each 16 MiB that has a branch, in order. */
typedef void leaves_visitor(struct walk *walk, uint64_t base, const struct shadow_leaf *leaves);

static void visit_leaves(struct walk *walk, leaves_visitor *visit)
{
    uint64_t branches[SHADOW_FANOUT];
    fetch(walk, walk->map->branches, branches, sizeof branches);
    for (uint64_t high = 0; high < SHADOW_FANOUT && !walk->failed; high++)
        if (branches[high] != 0 && fetch(walk, branches[high], &walk->branch, sizeof walk->branch))
            for (uint64_t low = 0; low < SHADOW_FANOUT && !walk->failed; low++)
                visit(walk, (high << SHADOW_FANOUT_BITS | low) << SHADOW_LEAF_BITS, walk->branch.leaves[low]);
}

static bool fetch_cells(struct walk *walk, const struct shadow_leaf *leaves, enum shadow_level level, void *cells,
                        size_t count)
{
    const void *address = leaves[level].cells;
    return address && fetch(walk, (uintptr_t)address, cells, count * shadow_cell_size(level));
}

static void add_other(struct walk *walk, uint64_t address, struct block block)
{
    if (walk->map->is_spaced && block.size < SHADOW_LARGE)
        address = address / GRANULE * GRANULE;
    XRESERVE(walk->others, walk->other_capacity, walk->other_count + 1);
    walk->others[walk->other_count++] =
        (struct block_record){address, block.size, block.account, sample_account(block.sample)};
}

/* Its halves may lie under another leaf, or another branch. */
static uint64_t read_large_cell(struct walk *walk, uint64_t address)
{
    const uint64_t leaf = address >> SHADOW_LEAF_BITS;
    uint64_t branch = 0, cells = 0, cell = 0;
    fetch(walk, walk->map->branches + leaf / SHADOW_FANOUT % SHADOW_FANOUT * sizeof branch, &branch, sizeof branch);
    if (branch != 0)
        fetch(walk, branch + (leaf % SHADOW_FANOUT * LEVEL_COUNT + LEVEL_LARGE) * sizeof(struct shadow_leaf), &cells,
              sizeof cells);
    if (cells != 0)
        fetch(walk, cells + address / SHADOW_LARGE % LARGE_CELLS * sizeof cell, &cell, sizeof cell);
    return cell;
}

static void gather_large(struct walk *walk, uint64_t base, const struct shadow_leaf *leaves)
{
    if (!fetch_cells(walk, leaves, LEVEL_LARGE, walk->large, LARGE_CELLS))
        return;
    for (uint64_t i = 0; i < LARGE_CELLS; i++) {
        struct block block = shadow_large_read(walk->large[i]);
        if (block.account <= ACCOUNT_SAMPLED)
            continue;
        const uint64_t address = shadow_large_address(walk->large[i], base + i * SHADOW_LARGE);
        if (block.size == 0)
            block.size = shadow_huge_size(read_large_cell(walk, address + SHADOW_LARGE),
                                          read_large_cell(walk, address + SHADOW_LARGE + SHADOW_LARGE));
        add_other(walk, address, block);
    }
}

static void gather_hashed(struct walk *walk, uint64_t pointer)
{
    struct hashed_block slots[1024];
    uint64_t table = 0, mask = 0;
    if (!fetch(walk, pointer, &table, sizeof table) || table == 0 || !fetch(walk, table, &mask, sizeof mask))
        return;
    walk->failed |= mask >= MAX_SLOTS;
    for (uint64_t first = 0; first <= mask && !walk->failed; first += COUNT_OF(slots)) {
        const size_t count = mask - first < COUNT_OF(slots) ? (size_t)(mask + 1 - first) : COUNT_OF(slots);
        fetch(walk, table + sizeof mask + first * sizeof *slots, slots, count * sizeof *slots);
        for (size_t i = 0; i < count && !walk->failed; i++)
            if (slots[i].address != 0)
                add_other(walk, slots[i].address, slots[i].block);
    }
}

static int by_address(const void *first, const void *second)
{
    return COMPARE(((const struct block_record *)first)->address, ((const struct block_record *)second)->address);
}

static void flush(struct walk *walk)
{
    walk->failed =
        walk->failed || (walk->batch_count > 0 && !walk->visit(walk->batch, walk->batch_count, walk->context));
    walk->batch_count = 0;
}

static void give(struct walk *walk, struct block_record record)
{
    walk->batch[walk->batch_count++] = record;
    if (walk->batch_count == BATCH)
        flush(walk);
}

static void give_others_before(struct walk *walk, uint64_t address)
{
    while (walk->next_other < walk->other_count && walk->others[walk->next_other].address < address)
        give(walk, walk->others[walk->next_other++]);
}

static void give_small(struct walk *walk, uint64_t base, const struct shadow_leaf *leaves)
{
    const size_t subslots = walk->map->is_spaced ? 1 : SHADOW_SUBSLOTS;
    if (!fetch_cells(walk, leaves, LEVEL_BUCKETS, walk->small, subslots * SHADOW_SUBSLOT_CELLS))
        return;
    const bool has_wide = fetch_cells(walk, leaves, LEVEL_WIDE, walk->wide, subslots * SHADOW_SUBSLOT_CELLS);
    for (size_t granule = 0; granule < SHADOW_SUBSLOT_CELLS; granule++) {
        for (size_t subslot = 0; subslot < subslots; subslot++) {
            const size_t cell = subslot * SHADOW_SUBSLOT_CELLS + granule;
            struct bucket found = walk->buckets[walk->small[cell]];
            if (walk->small[cell] == BUCKET_WIDE && has_wide)
                found = (struct bucket){record_account(walk->wide[cell]), record_size(walk->wide[cell])};
            if (found.account <= ACCOUNT_SAMPLED)
                continue;
            const uint64_t address = base + granule * GRANULE + (subslot << SHADOW_ALIGNMENT_BITS);
            give_others_before(walk, address);
            give(walk, (struct block_record){.address = address, .size = found.size, .account = found.account});
        }
    }
}

bool block_map_visit(const struct wire_block_map *map, const struct image *image, block_records_visitor *visit,
                     void *context)
{
    /* A small heap touches little of it. From the second scan on, calloc would clear it all. */
    /* cppcheck-suppress invalidFunctionArg ; an anonymous mapping has no descriptor */
    struct walk *walk = mmap(NULL, sizeof *walk, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (walk == MAP_FAILED)
        xalloc_fail();
    walk->map = map;
    walk->image = image;
    walk->visit = visit;
    walk->context = context;
    fetch(walk, map->buckets, walk->buckets, sizeof walk->buckets);
    for (uint64_t i = 0; i < WIRE_HASH_TABLES; i++)
        gather_hashed(walk, map->hash_tables + i * map->hash_table_stride);
    visit_leaves(walk, gather_large);
    if (walk->other_count > 0)
        qsort(walk->others, walk->other_count, sizeof *walk->others, by_address);

    visit_leaves(walk, give_small);
    give_others_before(walk, UINT64_MAX);
    flush(walk);
    const bool whole = !walk->failed;
    free(walk->others);
    munmap(walk, sizeof *walk);
    return whole;
}
