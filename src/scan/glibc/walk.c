/* Follows the chunks of each region by their sizes. */
#include "scan/glibc/heap.h"

#include "base/xalloc.h"
#include "scan/blocks/block_list.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    FENCES = 2 * FENCE_SIZE,
    LONGEST_FENCE = FENCES + FENCE_SIZE, /* with what was left of the top, if that was too small for a chunk */
    CHUNKS_IN_STEP = 1 << 16,            /* between reports of progress */
};

struct cursor {
    struct region *region;
    uint64_t at;
    size_t passed;
    bool keeps_chunks;
};

enum outcome { AT_END, UNDER_WAY, BROKEN };

static bool read_header(struct glibc_heap *heap, uint64_t address, struct chunk *chunk)
{
    const void *bytes = window_at(heap->window, address, sizeof *chunk);
    if (bytes)
        memcpy(chunk, bytes, sizeof *chunk);
    return bytes != NULL;
}

static bool may_be_link(const struct regions *regions, uint64_t next)
{
    return next == 0 || (next % CHUNK_ALIGNMENT == 0 && next >= regions->items[0].start &&
                         next < regions->items[regions->count - 1].end);
}

static void note_fast_link(struct glibc_heap *heap, uint64_t chunk)
{
    const uint64_t *stored = window_at(heap->window, chunk + CHUNK_HEADER, sizeof *stored);
    if (!stored || !(may_be_link(&heap->regions, reveal_link(chunk + CHUNK_HEADER, *stored)) ||
                     (glibc_may_have_plain_links(heap) && may_be_link(&heap->regions, *stored))))
        return;
    if (heap->fast_link_count == heap->fast_link_capacity)
        XRESERVE(heap->fast_links, heap->fast_link_capacity, heap->fast_link_count + 1);
    heap->fast_links[heap->fast_link_count++] = (struct fast_link){chunk, *stored, heap->chunks->count};
}

static void note_tcache(struct glibc_heap *heap, uint64_t block, uint64_t usable)
{
    const void *bytes = window_at(heap->window, block, usable);
    if (!bytes || !glibc_may_be_used_tcache(heap, bytes, usable))
        return;
    XRESERVE(heap->tcaches, heap->tcache_capacity, heap->tcache_count + 1);
    heap->tcaches[heap->tcache_count++] = heap->chunks->count;
}

static void keep_chunk(struct glibc_heap *heap, const struct arena *arena, uint64_t chunk, uint64_t size)
{
    const uint64_t bin = (size - CHUNK_MIN_SIZE) / CHUNK_ALIGNMENT, usable = size - CHUNK_OVERHEAD;
    if (bin < FASTBIN_COUNT && arena->fastbins[bin])
        note_fast_link(heap, chunk);
    else if (usable >= TCACHE_MIN_SIZE && usable <= TCACHE_MAX_SIZE)
        note_tcache(heap, chunk + CHUNK_HEADER, usable);
    block_list_add(heap->chunks, chunk + CHUNK_HEADER, usable);
}

/* The cursor is at the top or at a fence. Only a thread's heap knows its end beforehand. */
static enum outcome close_region(struct glibc_heap *heap, const struct cursor *cursor, struct chunk last)
{
    struct region *region = cursor->region;
    const uint64_t at = cursor->at;
    const bool is_top = at == region->arena->top;
    const uint64_t end = is_top ? at + chunk_size(last) : align_up(at + FENCES, heap->page_size);
    const bool has_known_end = region->kind == REGION_THREAD || (region->kind == REGION_BREAK && is_top);
    if (end <= at || end > region->end || end % heap->page_size != 0 || (has_known_end && end != region->end))
        return BROKEN;
    struct chunk post;
    if (!is_top && (end - at > LONGEST_FENCE || !read_header(heap, end - FENCE_SIZE, &post) ||
                    chunk_size(post) != (region->kind == REGION_THREAD ? 0 : FENCE_SIZE)))
        return BROKEN;
    region->end = end;
    region->chunks_end = is_top ? end : at;
    return AT_END;
}

/* The next header tells whether a chunk is in use. Each condition is one that free checks or relies on. */
static enum outcome advance(struct glibc_heap *heap, struct cursor *cursor, size_t most)
{
    const struct region *region = cursor->region;
    const bool has_top = region_has_top(region);
    const uint64_t limit = has_top ? region->arena->top : region->end - FENCES;
    const uint64_t stop = has_top ? limit : region->end - LONGEST_FENCE;
    const uint64_t arena_flag = region->kind == REGION_THREAD ? CHUNK_OF_THREAD_ARENA : 0;
    struct chunk chunk, next;
    if (cursor->at > limit || !read_header(heap, cursor->at, &chunk))
        return BROKEN;
    for (; most > 0; most--, cursor->passed++, chunk = next) {
        const uint64_t at = cursor->at, size = chunk_size(chunk);
        if (at >= stop || size == FENCE_SIZE)
            return close_region(heap, cursor, chunk);
        if (size < CHUNK_MIN_SIZE || size % CHUNK_ALIGNMENT != 0 || size > limit - at ||
            !read_header(heap, at + size, &next))
            return BROKEN;
        const bool is_in_use = next.head & CHUNK_PREVIOUS_IN_USE;
        if (is_in_use ? (chunk.head & (CHUNK_MAPPED | CHUNK_OF_THREAD_ARENA)) != arena_flag
                      : next.previous_size != size)
            return BROKEN;
        if (is_in_use && cursor->keeps_chunks)
            keep_chunk(heap, region->arena, at, size);
        cursor->at += size;
    }
    return UNDER_WAY;
}

bool glibc_measure_region(struct glibc_heap *heap, struct region *region, size_t *passed)
{
    struct cursor cursor = {.region = region, .at = region->first_chunk};
    const bool is_whole = region->end > region->first_chunk + FENCES && advance(heap, &cursor, SIZE_MAX) == AT_END;
    *passed = cursor.passed;
    return is_whole;
}

/* Whether a region of the main arena could begin there. */
static bool may_begin_at(struct glibc_heap *heap, struct region rest, uint64_t address, struct chunk *first)
{
    enum { NO_ACCIDENT = 64 }; /* chunks in a row */
    struct cursor cursor = {.region = &rest, .at = address};
    return read_header(heap, address, first) && (first->head & CHUNK_FLAGS) == CHUNK_PREVIOUS_IN_USE &&
           chunk_size(*first) >= CHUNK_MIN_SIZE && advance(heap, &cursor, NO_ACCIDENT) != BROKEN;
}

struct record_search {
    uint64_t block;
    bool is_found;
};

static bool look_for_record(const struct block_record *records, size_t count, void *context)
{
    struct record_search *search = context;
    const size_t at = PARTITION_POINT(i, count, records[i].address + CHUNK_ALIGNMENT < search->block);
    search->is_found = at < count && records[at].address <= search->block;
    return at == count;
}

static bool is_recorded(const struct glibc_heap *heap, uint64_t block)
{
    struct record_search search = {.block = block};
    if (heap->map)
        block_map_visit(heap->map, heap->image, look_for_record, &search);
    return search.is_found;
}

/* Others' data might pass for a header whose size happens to lead to a true chunk. The true first chunk, which began in
 * fresh memory, would then lie inside it. */
static bool surely_begins_at(struct glibc_heap *heap, struct region rest, uint64_t address, struct chunk first)
{
    const uint64_t end = address + chunk_size(first);
    struct chunk other;
    if (address == rest.arena->top || (read_header(heap, end, &other) && !(other.head & CHUNK_PREVIOUS_IN_USE)))
        return true;
    bool has_rival = first.previous_size != 0;
    for (uint64_t at = address + CHUNK_ALIGNMENT; at < end && !has_rival; at += CHUNK_ALIGNMENT)
        has_rival = read_header(heap, at, &other) && other.previous_size == 0 && may_begin_at(heap, rest, at, &other);
    return !has_rival || is_recorded(heap, address + CHUNK_HEADER);
}

/* Someone else has called sbrk, and malloc has not noted where its own memory goes on. */
static bool skip_foreign_memory(struct glibc_heap *heap, struct region *rest)
{
    for (uint64_t at = rest->start; at <= rest->arena->top; at += CHUNK_ALIGNMENT) {
        struct chunk first;
        if (!may_begin_at(heap, *rest, at, &first))
            continue;
        if (surely_begins_at(heap, *rest, at, first)) {
            rest->start = rest->first_chunk = at;
            return true;
        }
        if (!heap->map)
            break;
    }
    return error_set(heap->error,
                     "process %d has called sbrk itself, and it is not clear where malloc's memory goes on after "
                     "0x%" PRIx64 "; " RUN_REMEDY,
                     heap->image->pid, rest->start);
}

struct walk {
    struct regions walked;
    uint64_t done, total; /* bytes */
};

static bool walk_chunks(struct glibc_heap *heap, struct walk *walk, struct region *region)
{
    struct cursor cursor = {.region = region, .at = region->first_chunk, .keeps_chunks = true};
    enum outcome outcome;
    while ((outcome = advance(heap, &cursor, CHUNKS_IN_STEP)) == UNDER_WAY)
        if (!job_report(heap->job, walk->done + (cursor.at - region->start), walk->total * BLOCKS_SHARE_OF_SCAN))
            return error_set(heap->error, "the scan was cancelled");
    if (outcome == BROKEN)
        return glibc_refuse_damage(heap, "a broken header of a block", cursor.at + CHUNK_HEADER);
    walk->done += region->end - region->start;
    return true;
}

static bool keep_mapped_chunk(struct glibc_heap *heap, struct region *region)
{
    struct chunk chunk;
    if (!REMOTE_GET(heap->image, region->first_chunk, &chunk) || chunk_size(chunk) < CHUNK_MIN_SIZE ||
        chunk_size(chunk) > region->end - region->first_chunk)
        return glibc_refuse_damage(heap, "a broken header of a block", region->first_chunk + CHUNK_HEADER);
    /* From glibc 2.43 it has the overhead of any other chunk. */
    const uint64_t end = region->first_chunk + chunk_size(chunk);
    block_list_add(heap->chunks, region->first_chunk + CHUNK_HEADER,
                   chunk_size(chunk) - (end < region->end ? CHUNK_OVERHEAD : CHUNK_HEADER));
    return true;
}

static bool walk_region(struct glibc_heap *heap, struct walk *walk, struct region rest)
{
    for (;;) {
        struct region part = rest;
        if (!(part.kind == REGION_MAPPED ? keep_mapped_chunk(heap, &part) : walk_chunks(heap, walk, &part)))
            return false;
        regions_add(&walk->walked, part);
        if (part.end == rest.end)
            return true;
        rest.start = part.end;
        if (!skip_foreign_memory(heap, &rest))
            return false;
    }
}

bool glibc_walk_regions(struct glibc_heap *heap)
{
    struct walk walk = {0};
    for (size_t i = 0; i < heap->arena_count; i++)
        walk.total += heap->arenas[i].system_mem;
    bool is_whole = true;
    for (size_t i = 0; i < heap->regions.count && is_whole; i++)
        is_whole = walk_region(heap, &walk, heap->regions.items[i]);
    free(heap->regions.items);
    heap->regions = walk.walked;
    return is_whole;
}
