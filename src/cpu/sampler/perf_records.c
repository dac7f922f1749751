#include "cpu/sampler/perf_records.h"

#include <linux/perf_event.h>
#include <string.h>

/* After the head come the registers, the room for the stack, that many bytes, and how many of them were filled. */
static void take_sample(const uint8_t *record, size_t size, int32_t pid, const struct perf_visitor *visitor)
{
    struct {
        struct perf_event_header header;
        int32_t pid, thread_id;
        uint64_t time, abi;
    } head;
    uint64_t room, filled;
    const size_t registers_size = (size_t)__builtin_popcountll(MACHINE_PERF_REGISTERS) * sizeof(uint64_t);
    const size_t stack_at = sizeof head + registers_size + sizeof room;
    if (size < stack_at + sizeof filled)
        return;
    memcpy(&head, record, sizeof head);
    if (head.pid != pid || head.abi != PERF_SAMPLE_REGS_ABI_64)
        return;
    room = size - stack_at - sizeof filled;
    memcpy(&filled, record + stack_at + room, sizeof filled);
    struct perf_sample sample = {
        .thread_id = head.thread_id,
        .time = (int64_t)head.time,
        .in_kernel = (head.header.misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL,
        .stack = record + stack_at,
        .stack_size = (size_t)(filled < room ? filled : room),
    };
    memcpy(&sample.registers, record + sizeof head, registers_size);
    visitor->sample(visitor->context, &sample);
}

/* Generated code comes and goes too often to follow, and is found when a sample lands in it. */
static void take_mapping(const uint8_t *record, size_t size, const struct perf_visitor *visitor)
{
    static const char anonymous[] = "//anon";
    const size_t path_at = sizeof(struct perf_event_header) + 2 * sizeof(uint32_t) + 3 * sizeof(uint64_t);
    if (size < path_at + sizeof anonymous || memcmp(record + path_at, anonymous, sizeof anonymous) != 0)
        visitor->code_changed(visitor->context);
}

/* The next `size` bytes in one piece: where they lie, or in `room` if they wrap around the ring's end. */
static const uint8_t *peek(const struct perf_records *records, size_t size, uint8_t *room)
{
    const size_t at = (size_t)(records->tail % records->ring_size), before_end = records->ring_size - at;
    if (size <= before_end)
        return records->ring + at;
    memcpy(room, records->ring + at, before_end);
    memcpy(room + before_end, records->ring, size - before_end);
    return room;
}

void perf_records_visit(struct perf_records records, int32_t pid, const struct perf_visitor *visitor)
{
    uint8_t room[UINT16_MAX];
    for (struct perf_event_header header; records.head - records.tail >= sizeof header; records.tail += header.size) {
        memcpy(&header, peek(&records, sizeof header, room), sizeof header);
        if (header.size < sizeof header || header.size > records.head - records.tail)
            return;
        const uint8_t *record = peek(&records, header.size, room);
        if (header.type == PERF_RECORD_SAMPLE)
            take_sample(record, header.size, pid, visitor);
        else if (header.type == PERF_RECORD_MMAP)
            take_mapping(record, header.size, visitor);
        else if (header.type == PERF_RECORD_LOST)
            visitor->code_changed(visitor->context);
    }
}
