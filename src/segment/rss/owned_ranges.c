#include "segment/rss/owned_ranges.h"

#include "base/mem.h"

#include <string.h>

/* A slot that was copied in mid-change may hold any pair of owner and id. */
static uint32_t owner_of(const struct wire_range *range, const struct owned_ranges_source *source)
{
    const uint32_t owner = range->owner, id = range->id;
    switch (owner) {
    case WIRE_OWNER_TAG:
        if (id >= source->tag_count || id == WIRE_ID_OUTSIDE)
            return METRIC_UNTRACKED;
        return source->is_allocator[id] ? METRIC_ALLOCATOR : OWNER_FIRST_TAG + id;
    case WIRE_OWNER_FILE:
        return METRIC_FILES;
    case WIRE_OWNER_ALLOCATOR:
        return METRIC_ALLOCATOR;
    case WIRE_OWNER_TRACKER:
        return METRIC_PART_MAP + (id < WIRE_PART_COUNT ? id : WIRE_PART_TABLES);
    default:
        return METRIC_UNTRACKED;
    }
}

static bool add_ranges(struct owned_ranges *ranges, const struct section_copy *copy)
{
    if (!MEM_RESERVE(ranges->items, ranges->capacity, ranges->count + copy->count))
        return false;
    for (size_t i = 0; i < copy->count; i++) {
        const struct wire_range *range = section_item(copy, i);
        if (range->start >= range->end || range->end - range->start > LARGEST_VALUE)
            continue;
        const uint32_t owner = owner_of(range, &ranges->source);
        ranges->items[ranges->count++] =
            (struct owned_range){range->start, range->end, owner, owner == METRIC_UNTRACKED ? 0 : range->account};
    }
    return true;
}

bool owned_ranges_collect(struct owned_ranges *ranges, const struct section_cache *sections,
                          const struct tag_names *names)
{
    ranges->source.sections = sections;
    ranges->source.tag_count = (uint32_t)names->tags.count;
    for (size_t id = 0; id < names->tags.count; id++)
        ranges->source.is_allocator[id] = names->tags.items[id].is_allocator;
    struct error ignored;
    ranges->has_listed = sections->opened.sections[WIRE_LISTED_BLOCKS].stride > 0 &&
                         section_cache_copy_to(sections, WIRE_LISTED_BLOCKS, &ranges->listed, &ignored);
    ranges->count = 0;
    return add_ranges(ranges, &sections->copies[WIRE_RANGES]);
}

static void sift_down(struct owned_range *heap, size_t count, size_t at)
{
    const struct owned_range moving = heap[at];
    for (size_t child; (child = 2 * at + 1) < count; at = child) {
        child += child + 1 < count && heap[child + 1].start > heap[child].start;
        if (heap[child].start <= moving.start)
            break;
        heap[at] = heap[child];
    }
    heap[at] = moving;
}

/* A heapsort, because qsort would take its scratch space from the host's heap. */
void owned_ranges_sort(struct owned_range *items, size_t count)
{
    for (size_t at = count / 2; at-- > 0;)
        sift_down(items, count, at);
    while (count-- > 1) {
        const struct owned_range last = items[0];
        items[0] = items[count];
        items[count] = last;
        sift_down(items, count, 0);
    }
}

static void sort_and_trim(struct owned_ranges *ranges)
{
    owned_ranges_sort(ranges->items, ranges->count);
    size_t kept = 0;
    for (size_t i = 0; i < ranges->count; i++) {
        struct owned_range range = ranges->items[i];
        if (kept > 0 && range.start < ranges->items[kept - 1].end)
            range.start = ranges->items[kept - 1].end;
        if (range.start < range.end)
            ranges->items[kept++] = range;
    }
    ranges->count = kept;
}

/* A section that cannot be read is empty: reading the counters reports the damage. */
static const struct section_copy *read_section(struct owned_ranges *ranges, enum wire_section_id id)
{
    struct error ignored;
    ranges->scratch.count = 0;
    if (ranges->source.sections)
        section_cache_copy_to(ranges->source.sections, id, &ranges->scratch, &ignored);
    return &ranges->scratch;
}

static bool take_heap_addresses(struct owned_ranges *ranges, const struct section_copy *addresses)
{
    if (addresses->count == ranges->heap_address_count)
        return true;
    if (!MEM_RESERVE(ranges->heap_addresses, ranges->heap_address_capacity, addresses->count))
        return false;
    for (size_t i = 0; i < addresses->count; i++)
        ranges->heap_addresses[i] = (struct owned_range){.start = *(const uint64_t *)section_item(addresses, i)};
    ranges->heap_address_count = addresses->count;
    owned_ranges_sort(ranges->heap_addresses, addresses->count);
    return true;
}

bool owned_ranges_catch_up(struct owned_ranges *ranges)
{
    if (!add_ranges(ranges, read_section(ranges, WIRE_RANGES)))
        return false;
    sort_and_trim(ranges);
    return take_heap_addresses(ranges, read_section(ranges, WIRE_HEAP_ADDRESSES));
}

bool owned_ranges_changed_since(const struct owned_ranges *ranges, int64_t time)
{
    struct error ignored;
    int64_t changed;
    return ranges->source.sections &&
           section_cache_read(ranges->source.sections, offsetof(struct wire_header, ranges_changed), &changed,
                              sizeof changed, &ignored) &&
           changed >= time;
}

bool owned_ranges_copy(struct owned_ranges *to, const struct owned_ranges *from)
{
    const size_t listed_size = (size_t)from->listed.count * from->listed.stride;
    if (!MEM_RESERVE(to->items, to->capacity, from->count) ||
        !MEM_RESERVE(to->listed.bytes, to->listed.capacity, listed_size))
        return false;
    if (listed_size > 0)
        memcpy(to->listed.bytes, from->listed.bytes, listed_size);
    to->listed.count = from->listed.count;
    to->listed.stride = from->listed.stride;
    to->has_listed = from->has_listed;
    for (to->count = 0; to->count < from->count; to->count++)
        to->items[to->count] = from->items[to->count];
    to->rest_owner = from->rest_owner;
    to->is_bionics = from->is_bionics;
    to->untracked_before = from->untracked_before;
    to->source = from->source;
    return true;
}

void owned_ranges_add_reserved(const struct owned_ranges *ranges, struct rss_reading *reading)
{
    for (size_t i = 0; i < ranges->count; i++) {
        const struct owned_range *range = &ranges->items[i];
        if (range->owner < OWNER_FIRST_TAG)
            continue;
        struct rss_metric *tag = &reading->tags[range->owner - OWNER_FIRST_TAG];
        tag->reserved = bounded(tag->reserved + (int64_t)(range->end - range->start));
        tag->mappings++;
    }
}

void owned_ranges_free(struct owned_ranges *ranges)
{
    mem_free(ranges->items);
    mem_free(ranges->heap_addresses);
    mem_free(ranges->listed.bytes);
    mem_free(ranges->scratch.bytes);
}
