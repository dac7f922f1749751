/* Finds the chunks that are mapped by themselves. malloc keeps only their number and their bytes.
 *
 * Each such mapping starts with a header. memalign writes a second one further in, whose `previous_size` is the
 * distance between them, and from then on realloc keeps only that one up to date. */
#include "scan/glibc/heap.h"

#include <stdlib.h>

/* Each is tried only if the sums of the one before are not malloc's. */
enum effort {
    AT_STARTS,      /* of the kernel's mappings, and behind each chunk that is found */
    AT_EVERY_PAGE,  /* since the kernel merges a chunk's mapping with those of others */
    WITH_ANY_SHIFT, /* since mremap does not keep an alignment of more than a page */
};

enum { OF_HUGE_PAGES = 1 }; /* in `previous_size`, from glibc 2.43 */

struct search {
    struct glibc_heap *heap;
    struct page_finder finder;
    enum effort effort;
    uint64_t count, bytes;
    uint64_t next; /* the end of the last chunk */
};

/* Returns the size of the whole mapping, or 0 if that is no header. From glibc 2.43 a chunk ends before it does. */
static uint64_t mapping_size(const struct glibc_heap *heap, uint64_t start, uint64_t shift)
{
    struct chunk chunk;
    if (!REMOTE_GET(heap->image, start + shift, &chunk) || (chunk.previous_size & ~(uint64_t)OF_HUGE_PAGES) != shift ||
        (chunk.head & CHUNK_FLAGS) != CHUNK_MAPPED || chunk_size(chunk) < CHUNK_MIN_SIZE ||
        chunk_size(chunk) > INT64_MAX / 2)
        return 0;
    const uint64_t end = shift + chunk_size(chunk), size = align_up(end, heap->page_size);
    return size - end == 0 || size - end == CHUNK_HEADER ? size : 0;
}

static uint64_t find_aligned_shift(const struct glibc_heap *heap, uint64_t start, uint64_t size)
{
    uint64_t tried = 0;
    for (uint64_t alignment = CHUNK_MIN_SIZE; alignment < size; alignment *= 2) {
        const uint64_t shift = align_up(start + CHUNK_HEADER, alignment) - CHUNK_HEADER - start;
        if (shift != tried && mapping_size(heap, start, shift))
            return shift;
        /* Before glibc 2.43, there had to be room for a chunk in front. */
        if (shift < CHUNK_MIN_SIZE && mapping_size(heap, start, shift + alignment))
            return shift + alignment;
        tried = shift;
    }
    return 0;
}

static uint64_t find_moved_shift(struct search *search, uint64_t start, uint64_t size)
{
    const uint64_t page_size = search->heap->page_size;
    struct range_list written = {0};
    page_finder_add(&search->finder, (struct address_range){start, start + size}, PAGES_WRITTEN, &written);
    uint64_t found = 0;
    for (size_t i = 0; i < written.count && !found; i++)
        for (uint64_t at = written.items[i].start; at < written.items[i].end && !found; at += page_size)
            if (mapping_size(search->heap, start, at + page_size - CHUNK_HEADER - start))
                found = at + page_size - CHUNK_HEADER - start;
    free(written.items);
    return found;
}

static bool try_chunk(struct search *search, uint64_t start)
{
    struct glibc_heap *heap = search->heap;
    uint64_t size = start >= search->next ? mapping_size(heap, start, 0) : 0;
    if (size == 0)
        return false;
    uint64_t shift = find_aligned_shift(heap, start, size);
    if (!shift && search->effort == WITH_ANY_SHIFT)
        shift = find_moved_shift(search, start, memory_mapped_size(heap->image, start, size));
    if (shift)
        size = mapping_size(heap, start, shift);
    if (size == 0 || !memory_is_mapped(heap->image, start, size))
        return false;
    regions_add(
        &heap->regions,
        (struct region){.kind = REGION_MAPPED, .start = start, .end = start + size, .first_chunk = start + shift});
    search->count++;
    search->bytes += size;
    search->next = start + size;
    return true;
}

static bool has_all(const struct search *search)
{
    const struct malloc_parameters *expected = &search->heap->parameters;
    return search->count == expected->mapped_count && search->bytes == expected->mapped_bytes;
}

static void search_range(struct search *search, struct address_range range)
{
    if (search->effort == AT_STARTS) {
        uint64_t at = range.start > search->next ? range.start : search->next;
        while (at < range.end && try_chunk(search, at))
            at = search->next;
        return;
    }
    struct range_list written = {0};
    page_finder_add(&search->finder, range, PAGES_WRITTEN, &written);
    for (size_t i = 0; i < written.count; i++)
        for (uint64_t at = written.items[i].start; at < written.items[i].end && !has_all(search);
             at += search->heap->page_size)
            try_chunk(search, at);
    free(written.items);
}

/* glibc 2.43 counts 16 bytes too many at each mremap, for good. */
static bool has_all_but_for_drift(const struct search *search)
{
    enum { DRIFTING_VERSION = 43 };
    const struct malloc_parameters *expected = &search->heap->parameters;
    return search->heap->glibc->version >= DRIFTING_VERSION && search->count == expected->mapped_count &&
           search->bytes < expected->mapped_bytes;
}

/* A wrong size is wrong by whole pages. */
static bool is_certain(const struct search *search)
{
    const struct glibc_heap *heap = search->heap;
    return has_all(search) ||
           (has_all_but_for_drift(search) && (search->effort == WITH_ANY_SHIFT || search->count == 0 ||
                                              heap->parameters.mapped_bytes - search->bytes < heap->page_size));
}

bool glibc_find_mapped_chunks(struct glibc_heap *heap)
{
    const struct range_list unclaimed = glibc_unclaimed_memory(heap);
    const size_t arena_regions = heap->regions.count;
    struct search search = {.heap = heap};
    page_finder_open(&search.finder, heap->image);
    bool is_done = is_certain(&search);
    for (; !is_done && search.effort <= WITH_ANY_SHIFT; search.effort++) {
        heap->regions.count = arena_regions;
        search.count = search.bytes = search.next = 0;
        for (size_t i = 0; i < unclaimed.count && !has_all(&search); i++)
            search_range(&search, unclaimed.items[i]);
        is_done = is_certain(&search);
    }
    page_finder_close(&search.finder);
    free(unclaimed.items);
    return is_done ||
           glibc_refuse_damage(heap, "large blocks that do not add up to the sums of the arena", heap->arenas->address);
}
