#include "segment/rss/owned_ranges.h"

#include "base/mem.h"

/* A slot that was copied in mid-change may hold any pair of owner and id. */
static uint32_t owner_of(const struct wire_range *range, const struct claims_source *source)
{
    const uint32_t owner = range->owner, id = range->id;
    switch (owner) {
    case WIRE_OWNER_TAG:
        if (id >= source->tag_count || id == WIRE_ID_OUTSIDE)
            return FIGURE_UNTRACKED;
        return source->is_allocator[id] ? FIGURE_ALLOCATOR : OWNER_FIRST_TAG + id;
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

static bool add_ranges(struct claims *claims, const struct section_copy *ranges)
{
    if (!MEM_RESERVE(claims->items, claims->capacity, claims->count + ranges->count))
        return false;
    for (size_t i = 0; i < ranges->count; i++) {
        const struct wire_range *range = section_item(ranges, i);
        if (range->start >= range->end || range->end - range->start > LARGEST_FIGURE)
            continue;
        const uint32_t owner = owner_of(range, &claims->source);
        claims->items[claims->count++] =
            (struct claim){range->start, range->end, owner, owner >= OWNER_FIRST_TAG ? range->account : 0};
    }
    return true;
}

bool claims_collect(struct claims *claims, const struct reader *reader, const struct labels *labels)
{
    claims->source.reader = reader;
    claims->source.tag_count = (uint32_t)labels->tags.count;
    for (size_t id = 0; id < labels->tags.count; id++)
        claims->source.is_allocator[id] = labels->tags.items[id].is_allocator;
    claims->count = 0;
    return add_ranges(claims, &reader->copies[WIRE_RANGES]);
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

static void sort_and_trim(struct claims *claims)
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

/* A section that cannot be read is empty: the figures' own reading tells of the damage. */
static const struct section_copy *read_section(struct claims *claims, enum wire_section_id id)
{
    struct error ignored;
    claims->scratch.count = 0;
    if (claims->source.reader)
        reader_copy_to(claims->source.reader, id, &claims->scratch, &ignored);
    return &claims->scratch;
}

static bool take_heap_addresses(struct claims *claims, const struct section_copy *addresses)
{
    if (addresses->count == claims->heap_address_count)
        return true;
    if (!MEM_RESERVE(claims->heap_addresses, claims->heap_address_capacity, addresses->count))
        return false;
    for (size_t i = 0; i < addresses->count; i++)
        claims->heap_addresses[i] = (struct claim){.start = *(const uint64_t *)section_item(addresses, i)};
    claims->heap_address_count = addresses->count;
    sort_by_start(claims->heap_addresses, addresses->count);
    return true;
}

bool claims_catch_up(struct claims *claims)
{
    if (!add_ranges(claims, read_section(claims, WIRE_RANGES)))
        return false;
    sort_and_trim(claims);
    return take_heap_addresses(claims, read_section(claims, WIRE_HEAP_ADDRESSES));
}

bool claims_changed_since(const struct claims *claims, int64_t time)
{
    struct error ignored;
    int64_t changed;
    return claims->source.reader &&
           reader_read(claims->source.reader, offsetof(struct wire_header, ranges_changed), &changed, sizeof changed,
                       &ignored) &&
           changed >= time;
}

bool claims_copy(struct claims *to, const struct claims *from)
{
    if (!MEM_RESERVE(to->items, to->capacity, from->count))
        return false;
    for (to->count = 0; to->count < from->count; to->count++)
        to->items[to->count] = from->items[to->count];
    to->rest_is_allocators = from->rest_is_allocators;
    to->is_bionics = from->is_bionics;
    to->untracked_before = from->untracked_before;
    to->source = from->source;
    return true;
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
    mem_free(claims->heap_addresses);
    mem_free(claims->scratch.bytes);
}
