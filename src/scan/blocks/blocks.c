#include "scan/blocks/blocks.h"

#include "base/hash.h"
#include "base/id_index.h"
#include "base/xalloc.h"
#include "scan/blocks/block_list.h"
#include "scan/blocks/layout.h"
#include "scan/glibc/unused.h"

#include <stdlib.h>
#include <unistd.h>

struct reader {
    struct heap_blocks *blocks;
    struct id_index origin_index;
    size_t origin_capacity;
    uint32_t last_origin;

    uint64_t end; /* of the last block; only without a walk */

    /* After a walk, the blocks replace the chunks in the same arrays, and never overtake them. */
    struct heap_blocks chunks;
    size_t next_chunk;
    struct unused_count unused;
};

static bool is_origin(const struct reader *reader, uint32_t id, struct block_origin origin)
{
    const struct block_origin *known = &reader->blocks->origins[id];
    return known->account == origin.account && known->estimate == origin.estimate;
}

static uint32_t add_origin(struct reader *reader, struct block_origin origin)
{
    struct heap_blocks *blocks = reader->blocks;
    XRESERVE(blocks->origins, reader->origin_capacity, blocks->origin_count + 1);
    blocks->origins[blocks->origin_count] = origin;
    return (uint32_t)blocks->origin_count++;
}

static uint32_t origin_of_record(struct reader *reader, const struct block_record *record)
{
    const struct block_origin origin = {record->account, record->estimate};
    uint32_t *id = &reader->last_origin;
    if (is_origin(reader, *id, origin))
        return *id;
    const uint32_t hash = hash_word((uint64_t)origin.estimate << 32 | origin.account);
    for (size_t step = 0; id_index_next(&reader->origin_index, hash, &step, id);)
        if (is_origin(reader, *id, origin))
            return *id;
    *id = add_origin(reader, origin);
    if (!id_index_add(&reader->origin_index, hash, *id))
        xalloc_fail();
    return *id;
}

/* A record inside another is left from a free that the tracker missed, or the other way round. */
static bool add_records(const struct block_record *records, size_t count, void *context)
{
    struct reader *reader = context;
    struct heap_blocks *blocks = reader->blocks;
    for (const struct block_record *record = records; record < records + count; record++) {
        if (record->address < reader->end)
            continue;
        block_list_add(blocks, record->address, record->size);
        blocks->origin_of[blocks->count - 1] = origin_of_record(reader, record);
        reader->end = record->address + (record->size ? record->size : 1);
    }
    return true;
}

/* `record` is NULL if the tracker has none. One that does not fit the chunk is left from a free that it missed. */
static void take_chunk(struct reader *reader, const struct block_record *record)
{
    struct heap_blocks *blocks = reader->blocks;
    const uint64_t tagged = reader->chunks.addresses[reader->next_chunk];
    const uint64_t usable = heap_block_size(&reader->chunks, reader->next_chunk++);
    const uint64_t address = tagged & ~(uint64_t)CHUNK_STATE_MASK;
    const enum chunk_state state = tagged & CHUNK_STATE_MASK;
    const bool is_known = record && state == CHUNK_LIVE && record->size <= usable;
    const uint64_t size = is_known ? record->size : usable;
    const uint32_t origin = is_known ? origin_of_record(reader, record) : 0;
    unused_add(&reader->unused, address, usable, state, size, origin);
    if (state != CHUNK_LIVE)
        return;
    if (blocks->origin_of)
        blocks->origin_of[blocks->count] = origin;
    block_list_put(blocks, address, size);
}

static bool has_chunk_before(const struct reader *reader, uint64_t address)
{
    return reader->next_chunk < reader->chunks.count && reader->chunks.addresses[reader->next_chunk] < address;
}

static bool merge_records(const struct block_record *records, size_t count, void *context)
{
    struct reader *reader = context;
    for (const struct block_record *record = records; record < records + count; record++) {
        while (has_chunk_before(reader, record->address))
            take_chunk(reader, NULL);
        if (has_chunk_before(reader, align_down(record->address, CHUNK_MIN_SIZE) + CHUNK_MIN_SIZE))
            take_chunk(reader, record);
    }
    return true;
}

static bool read_map(struct reader *reader, const struct heap_layout *layout, const struct image *frozen,
                     struct error *error)
{
    block_list_keep_origins(reader->blocks);
    return block_map_visit(&layout->map, frozen, layout->has_glibc ? merge_records : add_records, reader) ||
           error_set(error, "cannot read the tracker's list of blocks in process %d; scan it again", frozen->pid);
}

static void list_allocator_ranges(struct range_list *ranges, const struct glibc_heap *heap)
{
    range_list_append(ranges,
                      (struct address_range){heap->arenas->address, heap->arenas->address + heap->arenas->size});
    for (size_t i = 0; i < heap->regions.count; i++)
        range_list_append(ranges, (struct address_range){heap->regions.items[i].start, heap->regions.items[i].end});
    range_list_sort(ranges);
}

static bool make_blocks_of_chunks(struct reader *reader, const struct heap_layout *layout,
                                  const struct glibc_heap *heap)
{
    struct heap_blocks *blocks = reader->blocks;
    reader->chunks = *blocks;
    blocks->count = blocks->huge_count = 0;
    blocks->huge = NULL;
    unused_begin(&reader->unused, heap, &blocks->unused);
    const bool is_read = !layout->has_map || read_map(reader, layout, heap->image, heap->error);
    while (reader->next_chunk < reader->chunks.count)
        take_chunk(reader, NULL);
    unused_end(&reader->unused, blocks->origin_count);
    list_allocator_ranges(&blocks->allocator_ranges, heap);
    free(reader->chunks.huge);
    return is_read;
}

static bool read_glibc(struct reader *reader, const struct heap_layout *layout, const struct image *frozen,
                       struct job *job, struct error *error)
{
    struct glibc_heap heap = {.glibc = &layout->glibc,
                              .image = frozen,
                              .map = layout->has_map ? &layout->map : NULL,
                              .job = job,
                              .error = error,
                              .chunks = reader->blocks};
    const bool is_read = glibc_heap_read(&heap) && make_blocks_of_chunks(reader, layout, &heap);
    glibc_heap_free(&heap);
    return is_read;
}

bool heap_blocks_read(struct heap_blocks *blocks, const struct heap_layout *layout, const struct image *frozen,
                      struct job *job, struct error *error)
{
    *blocks = (struct heap_blocks){.is_glibc = layout->has_glibc, .may_use_slack = layout->may_use_slack};
    struct reader reader = {.blocks = blocks};
    add_origin(&reader, (struct block_origin){0});
    const bool is_read =
        layout->has_glibc ? read_glibc(&reader, layout, frozen, job, error) : read_map(&reader, layout, frozen, error);
    id_index_free(&reader.origin_index);
    if (!is_read)
        heap_blocks_free(blocks);
    return is_read;
}

/* A chunk may take a remainder that is too small for another, and a mapped one has whole pages. */
static uint64_t glibc_usable_end(uint64_t address, uint64_t size)
{
    const uint64_t page = (uint64_t)getpagesize(), chunk = address - CHUNK_HEADER;
    const uint64_t chunk_end = chunk + align_up(size + CHUNK_OVERHEAD, CHUNK_ALIGNMENT);
    if (chunk % page == 0 && size >= page)
        return align_up(chunk_end + CHUNK_OVERHEAD, page);
    return chunk_end + CHUNK_OVERHEAD + CHUNK_ALIGNMENT;
}

/* jemalloc and mimalloc have four classes for each doubling, and tcmalloc has about as many. */
static uint64_t size_class_of(uint64_t size)
{
    enum { QUANTUM = 16, CLASSES = 4 };
    if (size <= CLASSES * QUANTUM)
        return align_up(size, QUANTUM);
    return align_up(size, (UINT64_C(1) << (63 - __builtin_clzll(size))) / CLASSES);
}

uint64_t heap_block_usable_end(const struct heap_blocks *blocks, size_t index)
{
    const uint64_t address = blocks->addresses[index], size = heap_block_size(blocks, index);
    if (!blocks->may_use_slack || heap_block_origin(blocks, index) == 0)
        return address + size;
    const uint64_t end = blocks->is_glibc ? glibc_usable_end(address, size) : address + size_class_of(size);
    return index + 1 < blocks->count && blocks->addresses[index + 1] < end ? blocks->addresses[index + 1] : end;
}

void heap_blocks_free(struct heap_blocks *blocks)
{
    free(blocks->addresses);
    free(blocks->sizes);
    free(blocks->origin_of);
    free(blocks->huge);
    free(blocks->origins);
    free(blocks->allocator_ranges.items);
    free(blocks->unused.pinned_by);
    *blocks = (struct heap_blocks){0};
}
