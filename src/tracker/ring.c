#include "tracker/ring.h"

#include "tracker/losses.h"
#include "tracker/segment.h"

#include <string.h>

static uint64_t head, tail;

static char *byte_at(uint64_t position)
{
    return SEGMENT_ITEM(char, WIRE_RING, position % segment.sections[WIRE_RING].capacity);
}

static void copy_in(uint64_t position, const void *bytes, size_t size)
{
    const size_t capacity = segment.sections[WIRE_RING].capacity;
    const size_t until_end = capacity - (size_t)(position % capacity);
    const size_t first = size < until_end ? size : until_end;
    memcpy(byte_at(position), bytes, first);
    memcpy(byte_at(0), (const char *)bytes + first, size - first);
}

/* A record's size is its first word, which never wraps. It comes back from the file, so it is held to the head. */
static void drop_oldest(void)
{
    uint32_t size;
    memcpy(&size, byte_at(tail), sizeof size);
    tail = wire_record_span(size) < head - tail ? tail + wire_record_span(size) : head;
}

void ring_write(struct wire_record record, const void *body)
{
    const uint32_t capacity = segment.sections[WIRE_RING].capacity;
    const uint64_t end = head + wire_record_span(record.size);
    const uint32_t in_use = end < capacity ? (uint32_t)end : capacity;
    if (end - head > capacity || !segment_reserve(WIRE_RING, in_use)) {
        losses_count(WIRE_LOSS_RECORDS);
        return;
    }
    segment_set_count(WIRE_RING, in_use);

    while (end - tail > capacity)
        drop_oldest();
    atomic_store_explicit(&segment.header->ring.tail, tail, memory_order_relaxed);
    atomic_thread_fence(memory_order_release);
    copy_in(head, &record, sizeof record);
    copy_in(head + sizeof record, body, record.size);
    head = end;
    atomic_store_explicit(&segment.header->ring.head, head, memory_order_release);
}

void ring_after_fork(void)
{
    head = tail = 0;
}
