/* malloc_trim merges the chunks of fastbins with their free neighbours, and leaves the tcaches alone. It then releases
 * the whole pages of each free chunk behind its header, and shortens the top of the main arena only. */
#include "scan/glibc/unused.h"

#include "base/xalloc.h"

static const struct region *region_of(const struct unused_count *count)
{
    return &count->heap->regions.items[count->region];
}

static int64_t resident(const struct unused_count *count, uint64_t start, uint64_t end)
{
    return (int64_t)range_list_overlap(&count->heap->resident, (struct address_range){start, end});
}

static void pin(struct unused_count *count, uint32_t origin, int64_t bytes)
{
    if (origin == NO_ORIGIN)
        return;
    if (origin >= count->origin_capacity)
        XRESERVE(count->sums->pinned_by, count->origin_capacity, (size_t)origin + 1);
    count->sums->pinned_by[origin] += bytes;
}

static void end_run(struct unused_count *count, uint64_t end)
{
    const uint64_t page_size = count->heap->page_size;
    count->gap_releasable +=
        resident(count, align_up(count->run_start + CHUNK_FREE_HEADER, page_size), align_down(end, page_size));
}

static void end_top(struct unused_count *count, const struct region *region)
{
    const struct glibc_heap *heap = count->heap;
    const uint64_t unit = heap->parameters.thp_size ? heap->parameters.thp_size : heap->page_size;
    const uint64_t size = region->end - count->run_start;
    uint64_t current_break;
    if (size > CHUNK_MIN_SIZE && REMOTE_GET(heap->image, heap->glibc->current_break, &current_break) &&
        current_break == region->end)
        count->gap_releasable +=
            resident(count, region->end - align_down(size - CHUNK_MIN_SIZE - 1, unit), region->end);
}

/* A block pins the free bytes of its own pages. Two blocks share those between them on one page. */
static void end_gap(struct unused_count *count, uint64_t end, uint32_t origin_after)
{
    const uint64_t start = count->gap_start, page_size = count->heap->page_size;
    const uint64_t last_page = align_down(end, page_size), header_end = align_up(start + CHUNK_FREE_HEADER, page_size);
    const int64_t pinned = resident(count, start, end) - count->gap_releasable;
    count->sums->releasable += count->gap_releasable;
    count->sums->pinned += pinned;
    count->gap_releasable = 0;
    if (last_page <= start) {
        const int64_t before = origin_after == NO_ORIGIN ? pinned : count->origin_before == NO_ORIGIN ? 0 : pinned / 2;
        pin(count, count->origin_before, before);
        pin(count, origin_after, pinned - before);
    } else {
        pin(count, count->origin_before, resident(count, start, header_end < last_page ? header_end : last_page));
        pin(count, origin_after, resident(count, last_page, end));
    }
}

static void begin_region(struct unused_count *count)
{
    if (count->region == count->heap->regions.count)
        return;
    const struct region *region = region_of(count);
    count->sums->headers += resident(count, region->start, region->first_chunk);
    count->gap_start = count->run_start = region->first_chunk;
    count->origin_before = NO_ORIGIN;
}

static void next_region(struct unused_count *count)
{
    const struct region *region = region_of(count);
    if (region->kind != REGION_MAPPED) {
        if (region_has_top(region))
            end_top(count, region);
        else
            end_run(count, region->chunks_end);
        end_gap(count, region->chunks_end, NO_ORIGIN);
        count->sums->headers += resident(count, region->chunks_end, region->end);
    }
    count->region++;
    begin_region(count);
}

void unused_begin(struct unused_count *count, const struct glibc_heap *heap, struct unused_memory *sums)
{
    *sums = (struct unused_memory){.is_known = true};
    *count = (struct unused_count){.heap = heap, .sums = sums};
    begin_region(count);
}

void unused_add(struct unused_count *count, uint64_t block, uint64_t usable, enum chunk_state state, uint64_t size,
                uint32_t origin)
{
    while (block >= region_of(count)->end)
        next_region(count);
    const struct region *region = region_of(count);
    const uint64_t start = block - CHUNK_HEADER, end = start + usable + CHUNK_OVERHEAD;
    if (region->kind == REGION_MAPPED) {
        count->sums->headers += CHUNK_HEADER + resident(count, block + size, region->end);
        return;
    }
    if (state == CHUNK_IN_FASTBIN)
        return;
    if (start > count->run_start)
        end_run(count, start);
    count->run_start = end;
    if (state == CHUNK_IN_TCACHE)
        return;

    const bool is_live = state == CHUNK_LIVE;
    if (start > count->gap_start)
        end_gap(count, start, is_live ? origin : NO_ORIGIN);
    count->sums->headers += (int64_t)(end - start - (is_live ? size : 0));
    count->gap_start = end;
    count->origin_before = is_live ? origin : NO_ORIGIN;
}

void unused_end(struct unused_count *count, size_t origin_count)
{
    while (count->region < count->heap->regions.count)
        next_region(count);
    XRESERVE(count->sums->pinned_by, count->origin_capacity, origin_count);
}
