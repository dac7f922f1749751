#include "tracker/history.h"

#include "base/clock.h"
#include "base/varint.h"
#include "tracker/accounts.h"
#include "tracker/lock.h"
#include "tracker/losses.h"
#include "tracker/names.h"
#include "tracker/pages.h"
#include "tracker/ring.h"
#include "tracker/segment.h"
#include "tracker/thread.h"

#include <string.h>

enum {
    SAMPLE_ATTEMPTS = 3,
    /* With many tags, samples come less often, so that the ring of 1 MiB still spans a quarter of an hour. */
    RING_BYTES_PER_SECOND = 1024,
};

struct tally {
    int64_t bytes, blocks;
};

/* Only as much of it becomes resident as there are tags. */
struct scratch {
    struct tally pending[WIRE_ALL_TAGS];
    uint8_t body[(2 + WIRE_ALL_TAGS * 2 * 5) * VARINT_MAX_SIZE];
};

static struct {
    struct lock lock;
    struct scratch *scratch;
    _Atomic int64_t next_look; /* on the coarse clock, which takes a few nanoseconds to read */
    int64_t last_look, last_sample, next_sample;
    uint32_t copied_checksum;
} history;

static void write_record(struct wire_record record, const void *body)
{
    if (!ring_write(WIRE_RING, record, body))
        losses_count(WIRE_LOSS_RECORDS);
}

static void add_up_lines(struct tally pending[], uint32_t tag_count)
{
    memset(pending, 0, tag_count * sizeof *pending);
    for (uint32_t number = 0; number < threads_attached(); number++) {
        const struct wire_thread *thread = SEGMENT_ITEM(struct wire_thread, WIRE_THREADS, number);
        for (size_t at = 0; at < WIRE_LINES; at++) {
            const uint64_t line = atomic_load_explicit(&thread->lines[at], memory_order_relaxed);
            if (line == 0 || !accounts_has(wire_line_account(line)))
                continue;
            const uint32_t tag = accounts_key(wire_line_account(line))->tag;
            pending[tag].bytes += wire_line_bytes(line);
            pending[tag].blocks += wire_line_blocks(line);
        }
    }
}

static uint8_t *put_gauge(uint8_t *out, uint32_t tag, enum wire_use use, const struct wire_gauge *gauge,
                          struct tally pending)
{
    out = varint_put(out, tag);
    out = varint_put(out, use);
    out = varint_put(out, gauge->bytes + pending.bytes);
    out = varint_put(out, gauge->blocks + pending.blocks);
    return varint_put(out, gauge->peak);
}

static uint32_t encode_once(struct scratch *scratch)
{
    const uint32_t tag_count = names_tag_count();
    add_up_lines(scratch->pending, tag_count);
    uint8_t *out = varint_put(scratch->body, (int64_t)segment.header->frames);
    out = varint_put(out, segment.header->heap.peak);
    for (uint32_t id = 0; id < tag_count; id++) {
        const struct wire_tag *tag = SEGMENT_ITEM(struct wire_tag, WIRE_TAGS, id);
        if (names_uses(id) & WIRE_USE_HEAP)
            out = put_gauge(out, id, WIRE_USE_HEAP, &tag->name.heap, scratch->pending[id]);
        if (names_uses(id) & WIRE_USE_EXTERNAL)
            out = put_gauge(out, id, WIRE_USE_EXTERNAL, &tag->external, (struct tally){0});
    }
    return (uint32_t)(out - scratch->body);
}

static uint64_t sum_of_epochs(void)
{
    uint64_t sum = 0;
    for (uint32_t number = 0; number < threads_attached(); number++)
        sum += SEGMENT_ITEM(struct wire_thread, WIRE_THREADS, number)->epoch;
    return sum;
}

/* A block that another thread frees under one tag and allocates under the next could be seen under both. */
static uint32_t encode_sample(struct scratch *scratch)
{
    for (int attempt = 1;; attempt++) {
        const uint64_t before = sum_of_epochs();
        const uint32_t size = encode_once(scratch);
        atomic_thread_fence(memory_order_acquire); /* the lines are read before the epochs */
        if (attempt == SAMPLE_ATTEMPTS || sum_of_epochs() == before)
            return size;
    }
}

/* Returns the bytes written. */
static uint32_t copy_new_measurement(int64_t time)
{
    const void *stored = SEGMENT_ITEM(char, WIRE_MEASUREMENT, 0);
    const uint32_t room = WIRE_MEASUREMENT_ROOM(names_tag_count());
    struct wire_measurement measurement;
    memcpy(&measurement, stored, sizeof measurement);
    if (measurement.size == 0 || measurement.size > room - sizeof measurement ||
        measurement.checksum == history.copied_checksum)
        return 0;
    history.copied_checksum = measurement.checksum;
    const uint32_t size = (uint32_t)sizeof measurement + measurement.size;
    write_record((struct wire_record){.size = size, .type = WIRE_RECORD_MEASUREMENT, .time = time}, stored);
    return size;
}

static void write_sample(int64_t now, uint16_t flags)
{
    if (!history.scratch)
        history.scratch = pages_new(sizeof *history.scratch, WIRE_PART_TABLES);
    history.next_sample = now + SECOND;
    if (!history.scratch) {
        losses_count(WIRE_LOSS_RECORDS);
        return;
    }
    struct wire_record record = {.size = encode_sample(history.scratch), .type = WIRE_RECORD_SAMPLE};

    /* Nobody sampled when the program fell quiet, but the heap has stood still since, so these were its figures then.
     */
    const int64_t quiet_since = history.last_look + WIRE_ACTIVE_STEP;
    if (history.last_sample != 0 && history.last_sample < quiet_since && quiet_since + SECOND < now) {
        record.time = quiet_since;
        write_record(record, history.scratch->body);
    }
    const int64_t written = record.size + copy_new_measurement(now);
    record.time = history.last_sample = now;
    record.flags = flags;
    write_record(record, history.scratch->body);
    if (written > RING_BYTES_PER_SECOND)
        history.next_sample = now + written * SECOND / RING_BYTES_PER_SECOND;
}

void history_tick(void)
{
    const int64_t coarse = clock_read(CLOCK_MONOTONIC_COARSE);
    if (coarse < atomic_load_explicit(&history.next_look, memory_order_relaxed) || !lock_try(&history.lock))
        return;
    history.next_look = coarse + WIRE_ACTIVE_STEP;
    const int64_t now = clock_now();
    if (now >= history.next_sample)
        write_sample(now, 0);
    segment.header->active = history.last_look = now;
    lock_drop(&history.lock);
}

static bool frames_are_wanted(void)
{
    const int64_t until = segment.header->control.sample_frames_until;
    if (until <= 0)
        return false;
    const int64_t now = clock_now();
    return now < until && until - now <= WIRE_MAX_LEASE;
}

void history_end_frame(void)
{
    segment.header->frames++;
    if (frames_are_wanted()) {
        lock_take(&history.lock);
        write_sample(clock_now(), WIRE_RECORD_ENDS_FRAME);
        lock_drop(&history.lock);
    }
    history_tick();
}

void history_mark(const char *name)
{
    const uint32_t length = (uint32_t)strnlen(name, WIRE_MAX_NAME);
    lock_take(&history.lock);
    const int64_t now = clock_now();
    write_sample(now, 0);
    write_record((struct wire_record){.size = length, .type = WIRE_RECORD_MARK, .time = now}, name);
    lock_drop(&history.lock);
}

void history_after_fork(void)
{
    struct scratch *scratch = history.scratch;
    memset(&history, 0, sizeof history);
    history.scratch = scratch;
}
