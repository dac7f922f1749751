#include "scan/glibc/block_runs.h"

#include "scan/glibc/chunk.h"
#include "scan/memory/pages.h"

#include <stdlib.h>
#include <unistd.h>

/* The kernel merges such a mapping with any other, so a block may begin on any page. */
enum { MOST_PAGES_TO_TRY = 1 << 18 };

struct search {
    const struct image *image;
    struct wire_block_run *runs;
    size_t count, capacity, tries;
    uint64_t page_size;
};

static uint64_t size_of_block_at(const struct search *search, uint64_t start, uint64_t end)
{
    struct chunk chunk;
    const bool is_block = image_read(search->image, start, &chunk, sizeof chunk) == sizeof chunk &&
                          chunk.previous_size == 0 && (chunk.head & CHUNK_FLAGS) == CHUNK_MAPPED;
    const uint64_t size = is_block ? align_up(chunk_size(chunk), search->page_size) : 0;
    return size <= end - start && size - chunk_size(chunk) <= CHUNK_HEADER ? size : 0;
}

static void add(struct search *search, uint64_t start, uint64_t end)
{
    if (search->count > 0 && search->runs[search->count - 1].end == start)
        search->runs[search->count - 1].end = end;
    else if (search->count < search->capacity)
        search->runs[search->count++] = (struct wire_block_run){start, end};
}

static void search_mapping(struct search *search, struct page_finder *finder, const struct vma *vma)
{
    struct range_list written = {0};
    page_finder_add(finder, (struct address_range){vma->start, vma->end}, PAGES_WRITTEN, &written);
    uint64_t at = vma->start;
    for (size_t i = 0; i < written.count; i++) {
        for (at = at > written.items[i].start ? at : written.items[i].start; at < written.items[i].end;) {
            const uint64_t size = size_of_block_at(search, at, vma->end);
            if (size > 0)
                add(search, at, at + size);
            at += size > 0 ? size : ++search->tries < MOST_PAGES_TO_TRY ? search->page_size : vma->end - at;
        }
    }
    free(written.items);
}

size_t block_runs_find(const struct image *image, struct wire_block_run *runs, size_t capacity)
{
    struct search search = {.image = image, .runs = runs, .capacity = capacity, .page_size = (uint64_t)getpagesize()};
    struct page_finder finder;
    page_finder_open(&finder, image);
    for (const struct vma *vma = image->smaps.vmas; vma < image->smaps.vmas + image->smaps.count; vma++)
        if (vma->kind == VMA_ANONYMOUS &&
            (vma->flags & (VMA_WRITE | VMA_SHARED | VMA_NO_RESERVE | VMA_USER_FAULTS)) == VMA_WRITE)
            search_mapping(&search, &finder, vma);
    page_finder_close(&finder);
    return search.count;
}
