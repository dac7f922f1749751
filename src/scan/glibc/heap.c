#include "scan/glibc/heap.h"

#include "base/text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

/* An address that leads nowhere is whatever the program has written over a pointer, and so must not be shown. */
bool glibc_refuse_damage(const struct glibc_heap *heap, const char *what, uint64_t address)
{
    const struct text place =
        memory_is_mapped(heap->image, address, 1) ? text_format(" at 0x%" PRIx64, address) : (struct text){""};
    return error_set(heap->error,
                     "the heap of process %d is inconsistent: %s%s. If another scan says the same, the "
                     "program has written outside a block or to a freed one; AddressSanitizer or valgrind shows where",
                     heap->image->pid, what, place.text);
}

static bool read_variables(struct glibc_heap *heap)
{
    const struct glibc *glibc = heap->glibc;
    heap->arenas = arena_read_all(heap->image, glibc->main_arena, &heap->arena_count);
    if (!heap->arenas)
        return glibc_refuse_damage(heap, "a broken ring of arenas", glibc->main_arena.address);
    return arena_find_parameters(heap->image, glibc->data, heap->arenas, &heap->parameters) ||
           glibc_refuse_layout(glibc, "malloc's parameters", heap->error);
}

/* Reading a page can make it look resident, so this comes before the walk. RSS leaves out hugetlb pages. */
static void note_resident_pages(struct glibc_heap *heap)
{
    struct page_finder finder;
    page_finder_open(&finder, heap->image);
    for (size_t i = 0; i < heap->regions.count; i++) {
        const struct region *region = &heap->regions.items[i];
        const struct vma *vma = smaps_find(&heap->image->smaps, region->start);
        const struct address_range pages = {align_down(region->start, heap->page_size), region->end};
        if (vma && !(vma->flags & VMA_HUGE_TLB))
            page_finder_add(&finder, pages, PAGES_RESIDENT, &heap->resident);
    }
    page_finder_close(&finder);
}

bool glibc_heap_read(struct glibc_heap *heap)
{
    heap->page_size = (uint64_t)getpagesize();
    heap->window = window_new(heap->image);
    if (!read_variables(heap) || !glibc_find_arena_regions(heap) || !glibc_find_mapped_chunks(heap) ||
        !glibc_find_scattered_regions(heap))
        return false;
    note_resident_pages(heap);
    return glibc_walk_regions(heap) && glibc_mark_cached_chunks(heap);
}

void glibc_heap_free(struct glibc_heap *heap)
{
    free(heap->arenas);
    free(heap->regions.items);
    free(heap->resident.items);
    free(heap->window);
    free(heap->fast_links);
    free(heap->tcaches);
}
