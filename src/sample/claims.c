#include "sample/claims.h"

#include "base/mem.h"

/* A slot that was copied in mid-change may hold any pair of owner and id. */
static uint32_t owner_of(const struct wire_range *range, const struct labels *labels)
{
    const uint32_t owner = range->owner, id = range->id;
    switch (owner) {
    case WIRE_OWNER_TAG:
        if (id >= labels->tags.count || id == WIRE_ID_OUTSIDE)
            return FIGURE_UNTRACKED;
        return labels->tags.items[id].is_allocator ? FIGURE_ALLOCATOR : OWNER_FIRST_TAG + id;
    case WIRE_OWNER_FILE:
        return FIGURE_FILES;
    case WIRE_OWNER_ALLOCATOR:
        return FIGURE_ALLOCATOR;
    case WIRE_OWNER_TRACKER:
        return FIGURE_PART_MAP + (id < WIRE_PART_COUNT ? id : WIRE_PART_TABLES);
    default:
        return FIGURE_UNTRACKED;
    }
}

bool claims_collect(struct claims *claims, const struct section_copy *ranges, const struct labels *labels)
{
    claims->count = 0;
    if (!MEM_RESERVE(claims->items, claims->capacity, ranges->count))
        return false;
    for (size_t i = 0; i < ranges->count; i++) {
        const struct wire_range *range = section_item(ranges, i);
        if (range->start >= range->end || range->end - range->start > LARGEST_FIGURE)
            continue;
        const uint32_t owner = owner_of(range, labels);
        claims->items[claims->count++] =
            (struct claim){range->start, range->end, owner, owner >= OWNER_FIRST_TAG ? range->account : 0};
    }
    return true;
}

static void sift_down(struct claim *heap, size_t count, size_t at)
{
    const struct claim moving = heap[at];
    for (size_t child; (child = 2 * at + 1) < count; at = child) {
        child += child + 1 < count && heap[child + 1].start > heap[child].start;
        if (heap[child].start <= moving.start)
            break;
        heap[at] = heap[child];
    }
    heap[at] = moving;
}

/* A heapsort, because qsort would take its scratch space from the host's heap. */
static void sort_by_start(struct claim *items, size_t count)
{
    for (size_t at = count / 2; at-- > 0;)
        sift_down(items, count, at);
    while (count-- > 1) {
        const struct claim last = items[0];
        items[0] = items[count];
        items[count] = last;
        sift_down(items, count, 0);
    }
}

void claims_sort(struct claims *claims)
{
    sort_by_start(claims->items, claims->count);
    size_t kept = 0;
    for (size_t i = 0; i < claims->count; i++) {
        struct claim claim = claims->items[i];
        if (kept > 0 && claim.start < claims->items[kept - 1].end)
            claim.start = claims->items[kept - 1].end;
        if (claim.start < claim.end)
            claims->items[kept++] = claim;
    }
    claims->count = kept;
}

void claims_add_reserved(const struct claims *claims, struct measurement *measurement)
{
    for (size_t i = 0; i < claims->count; i++) {
        const struct claim *claim = &claims->items[i];
        if (claim->owner < OWNER_FIRST_TAG)
            continue;
        struct figure *tag = &measurement->tags[claim->owner - OWNER_FIRST_TAG];
        tag->reserved = bounded(tag->reserved + (int64_t)(claim->end - claim->start));
        tag->mappings++;
    }
}

void claims_free(struct claims *claims)
{
    mem_free(claims->items);
}
