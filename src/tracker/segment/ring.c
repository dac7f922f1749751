#include "tracker/segment/ring.h"

#include "tracker/segment/segment.h"

#include <string.h>

static struct ends {
    uint64_t head, tail;
} all_ends[WIRE_SECTION_COUNT];

static char *byte_at(enum wire_section_id ring, uint64_t position)
{
    return SEGMENT_ITEM(char, ring, position % segment.sections[ring].capacity);
}

static void copy_in(enum wire_section_id ring, uint64_t position, const void *bytes, uint32_t size)
{
    const uint32_t capacity = segment.sections[ring].capacity, at = (uint32_t)(position % capacity);
    const uint32_t first = size < capacity - at ? size : capacity - at;
    segment_write(ring, at, bytes, first);
    segment_write(ring, 0, (const char *)bytes + first, size - first);
}

/* A record's size is its first word, which never wraps. It comes back from the file, so it is held to the head. */
static void drop_oldest(enum wire_section_id ring, struct ends *ends)
{
    uint32_t size;
    memcpy(&size, byte_at(ring, ends->tail), sizeof size);
    ends->tail = wire_record_span(size) < ends->head - ends->tail ? ends->tail + wire_record_span(size) : ends->head;
}

bool ring_write(enum wire_section_id ring, struct wire_record record, const void *body)
{
    struct ends *ends = &all_ends[ring];
    struct wire_ring_ends *shown = WIRE_RING_ENDS(segment.header, ring);
    const uint32_t capacity = segment.sections[ring].capacity;
    const uint64_t end = ends->head + wire_record_span(record.size);
    const uint32_t in_use = end < capacity ? (uint32_t)end : capacity;
    if (end - ends->head > capacity || !segment_reserve(ring, in_use))
        return false;
    segment_set_count(ring, in_use);

    while (end - ends->tail > capacity)
        drop_oldest(ring, ends);
    atomic_store_explicit(&shown->tail, ends->tail, memory_order_relaxed);
    atomic_thread_fence(memory_order_release);
    copy_in(ring, ends->head, &record, sizeof record);
    copy_in(ring, ends->head + sizeof record, body, record.size);
    ends->head = end;
    atomic_store_explicit(&shown->head, end, memory_order_release);
    return true;
}

void rings_after_fork(void)
{
    memset(all_ends, 0, sizeof all_ends);
}
