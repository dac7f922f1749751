/* Finds the memory of the arenas. */
#include "scan/glibc/heap.h"

#include "base/xalloc.h"

#include <stdlib.h>

/* A heap is aligned to the most that it can grow to. */
enum { HEAP_SPAN = 64 << 20, HUGE_PAGES_IN_HEAP = 4 };

/* The start of struct heap_info. */
struct heap_header {
    uint64_t arena, previous, size, writable_size;
};

void regions_add(struct regions *regions, struct region region)
{
    XRESERVE(regions->items, regions->capacity, regions->count + 1);
    regions->items[regions->count++] = region;
}

static int compare_regions(const void *a, const void *b)
{
    return COMPARE(((const struct region *)a)->start, ((const struct region *)b)->start);
}

static void sort_regions(struct regions *regions)
{
    if (regions->count > 0)
        qsort(regions->items, regions->count, sizeof *regions->items, compare_regions);
}

static bool read_heap_header(const struct glibc_heap *heap, const struct arena *arena, uint64_t address,
                             struct heap_header *header)
{
    return REMOTE_GET(heap->image, address, header) && header->arena == arena->address &&
           header->size >= heap->page_size && header->size % heap->page_size == 0 &&
           header->size <= header->writable_size && memory_is_mapped(heap->image, address, header->size);
}

/* From glibc 2.35 to 2.41, a heap's span follows the size of huge pages if those are asked for. */
static uint64_t find_newest_heap(const struct glibc_heap *heap, const struct arena *arena)
{
    const uint64_t span = heap->parameters.huge_page_size * HUGE_PAGES_IN_HEAP;
    const uint64_t start = span ? align_down(arena->top, span) : 0;
    struct heap_header header;
    if (span && read_heap_header(heap, arena, start, &header) && arena->top - start < header.size)
        return start;
    return align_down(arena->top, HEAP_SPAN);
}

/* The arena itself follows the header of its oldest heap, and so shows that header's size. */
static bool add_thread_heaps(struct glibc_heap *heap, const struct arena *arena)
{
    const uint64_t header_size = arena->address % heap->page_size;
    uint64_t left = arena->system_mem;
    struct heap_header header;
    for (uint64_t start = find_newest_heap(heap, arena); start; start = header.previous) {
        if (heap->regions.count > heap->image->smaps.count + heap->arena_count + UINT16_MAX ||
            !read_heap_header(heap, arena, start, &header) || header.size > left)
            return glibc_refuse_damage(heap, "a broken header of a heap", start);
        const uint64_t chunks = start + header_size + (header.previous ? 0 : arena->size);
        regions_add(&heap->regions, (struct region){.kind = REGION_THREAD,
                                                    .arena = arena,
                                                    .start = start,
                                                    .end = start + header.size,
                                                    .first_chunk = align_up(chunks, CHUNK_ALIGNMENT)});
        left -= header.size;
    }
    return left == 0 || glibc_refuse_damage(heap, "a missing heap of the arena", arena->address);
}

static struct region main_region(const struct glibc_heap *heap, enum region_kind kind, uint64_t start, uint64_t end)
{
    return (struct region){.kind = kind,
                           .arena = heap->arenas,
                           .start = start,
                           .end = end,
                           .first_chunk = align_up(start, CHUNK_ALIGNMENT)};
}

bool glibc_find_arena_regions(struct glibc_heap *heap)
{
    const uint64_t base = heap->parameters.sbrk_base, size = heap->arenas->system_mem;
    if (heap->arenas->is_contiguous && size > 0) {
        if (!memory_is_mapped(heap->image, base, size))
            return glibc_refuse_damage(heap, "a hole in the main arena", base);
        regions_add(&heap->regions, main_region(heap, REGION_BREAK, base, base + size));
    }
    for (size_t i = 1; i < heap->arena_count; i++)
        if (!add_thread_heaps(heap, &heap->arenas[i]))
            return false;
    return true;
}

static bool may_be_heap(const struct vma *vma)
{
    return (vma->kind == VMA_ANONYMOUS || vma->kind == VMA_HEAP) &&
           (vma->flags & (VMA_READ | VMA_WRITE | VMA_SHARED)) == (VMA_READ | VMA_WRITE);
}

struct range_list glibc_unclaimed_memory(struct glibc_heap *heap)
{
    sort_regions(&heap->regions);
    const struct regions *regions = &heap->regions;
    struct range_list list = {0};
    size_t next = 0;
    for (size_t i = 0; i < heap->image->smaps.count; i++) {
        const struct vma *vma = &heap->image->smaps.vmas[i];
        for (uint64_t at = vma->start; may_be_heap(vma) && at < vma->end;) {
            while (next < regions->count && regions->items[next].end <= at)
                next++;
            const struct region *region = next < regions->count ? &regions->items[next] : NULL;
            const bool is_cut = region && region->start < vma->end;
            const uint64_t end = is_cut ? align_down(region->start, heap->page_size) : vma->end;
            if (end > at)
                range_list_append(&list, (struct address_range){at, end});
            at = is_cut ? align_up(region->end, heap->page_size) : vma->end;
        }
    }
    return list;
}

struct search {
    uint64_t missing; /* bytes */
    uint64_t next;    /* the lowest address that may still begin a region */
    bool is_damaged;
};

static void try_region(struct glibc_heap *heap, uint64_t start, struct search *search)
{
    enum { NO_ACCIDENT = 64 }; /* chunks in a row */
    struct region region = main_region(heap, REGION_MAIN, start, start + search->missing);
    size_t passed;
    if (glibc_measure_region(heap, &region, &passed)) {
        regions_add(&heap->regions, region);
        search->missing -= region.end - region.start;
        search->next = region.end;
    } else {
        search->is_damaged = passed >= NO_ACCIDENT;
    }
}

static void search_pages(struct glibc_heap *heap, struct address_range pages, struct search *search)
{
    for (uint64_t at = pages.start; at < pages.end && search->missing > 0 && !search->is_damaged;
         at += heap->page_size) {
        struct chunk first;
        if (at >= search->next && REMOTE_GET(heap->image, at, &first) && first.previous_size == 0 &&
            (first.head & CHUNK_FLAGS) == CHUNK_PREVIOUS_IN_USE)
            try_region(heap, at, search);
    }
}

/* Where sbrk fails, the main arena maps its memory, and keeps no list of it. */
static bool search_main_regions(struct glibc_heap *heap)
{
    struct search search = {.missing = heap->arenas->system_mem};
    try_region(heap, heap->parameters.sbrk_base, &search);
    search.next = 0;

    struct range_list unclaimed = glibc_unclaimed_memory(heap), used = {0};
    struct page_finder finder;
    page_finder_open(&finder, heap->image);
    for (size_t i = 0; i < unclaimed.count && search.missing > 0; i++)
        page_finder_add(&finder, unclaimed.items[i], PAGES_WRITTEN, &used);
    page_finder_close(&finder);
    for (size_t i = 0; i < used.count; i++)
        search_pages(heap, used.items[i], &search);
    free(unclaimed.items);
    free(used.items);
    return search.missing == 0 || glibc_refuse_damage(heap, "a missing part of the arena", heap->arenas->address);
}

bool glibc_find_scattered_regions(struct glibc_heap *heap)
{
    if (!heap->arenas->is_contiguous && heap->arenas->system_mem > 0 && !search_main_regions(heap))
        return false;
    sort_regions(&heap->regions);
    for (size_t i = 1; i < heap->regions.count; i++)
        if (heap->regions.items[i].start < heap->regions.items[i - 1].end)
            return glibc_refuse_damage(heap, "heaps that overlap", heap->regions.items[i].start);
    return true;
}
