#include "tracker/segment/ring_samples.h"

#include "base/clock.h"
#include "base/varint.h"
#include "tracker/heap/accounts.h"
#include "tracker/memory/pages.h"
#include "tracker/names.h"
#include "tracker/os/lock.h"
#include "tracker/segment/account_samples.h"
#include "tracker/segment/losses.h"
#include "tracker/segment/ring.h"
#include "tracker/segment/segment.h"
#include "tracker/tracker.h"

#include <string.h>

/* A reading of RSS takes about a thousandth of this. */
#define RSS_REST (5 * MILLISECOND)

enum {
    /* Between samples RSS is read when the heap has moved by this much, and by one part in so many of RSS. */
    NOTABLE_MOVE = 512 << 10,
    NOTABLE_PART = 16,
    /* A reader that has lost its place waits for a whole sample, so the ring holds at least this many. */
    WHOLE_SAMPLES_PER_RING = 8,
    SAMPLE_ATTEMPTS = 3,
    /* With many tags, samples come less often, so that the ring of 1 MiB still spans a quarter of an hour. */
    RING_BYTES_PER_SECOND = 1024,
};

struct tag_total {
    int64_t bytes, blocks;
};

struct entry {
    int64_t bytes, blocks, peak;
    bool used;
};

struct tag_sample {
    struct entry heap, external;
};

/* Only as much of it becomes resident as there are tags. */
struct scratch {
    struct tag_state {
        struct tag_total pending;
        struct tag_sample taken, written;
    } tags[WIRE_ALL_TAGS];
    uint8_t body[(2 + WIRE_ALL_TAGS * 2 * 5) * VARINT_MAX_SIZE];
};

static struct {
    struct lock lock;
    struct scratch *scratch;
    _Atomic int64_t next_look; /* on the coarse clock, which takes a few nanoseconds to read */
    int64_t last_look, last_sample, next_sample, next_accounts;
    uint32_t copied_checksum;
    uint32_t room_for_changes; /* in bytes, before the next whole sample */

    struct wire_rss rss;
    bool rss_is_new; /* the ring lacks it */
    _Atomic int64_t next_rss, notable_below, notable_above;
} history;

static bool write_record(struct wire_record record, const void *body)
{
    const bool written = ring_write(WIRE_RING, record, body);
    if (!written)
        losses_count(WIRE_LOSS_RECORDS);
    return written;
}

static int64_t total_credit(void)
{
    int64_t sum = 0;
    for (uint32_t number = 0; segment.header->has_leases && number < threads_attached(); number++)
        for (size_t i = 0; i < WIRE_LEASES; i++)
            sum += wire_lease_credit(&SEGMENT_ITEM(struct wire_thread, WIRE_THREADS, number)->leases[i]);
    return sum;
}

static void show_rss(struct wire_rss *shown, struct wire_rss rss)
{
    const int64_t time = rss.time;
    shown->time = rss.time = 0;
    atomic_thread_fence(memory_order_release);
    *shown = rss;
    atomic_thread_fence(memory_order_release);
    shown->time = time;
}

/* Through thread-self, since a process's own statm is empty once its main thread has left. */
static void read_rss(int64_t now)
{
    const int64_t total = segment.header->heap.total;
    struct wire_rss rss = {.heap = total - total_credit()};
    char statm[WIRE_STATM_SIZE];
    os_read_text("/proc/thread-self/statm", statm, sizeof statm);
    const bool known = wire_rss_parse(&rss, statm, (uint32_t)os_page_size());
    const int64_t notable = rss.resident / NOTABLE_PART > NOTABLE_MOVE ? rss.resident / NOTABLE_PART : NOTABLE_MOVE;
    history.notable_below = total - notable;
    history.notable_above = total + notable;
    history.next_rss = clock_read(CLOCK_MONOTONIC_COARSE) + RSS_REST;
    if (!known)
        return;
    rss.time = now;
    show_rss(&segment.header->rss, rss);
    if (rss.heap >= segment.header->rss_near_peak.heap)
        show_rss(&segment.header->rss_near_peak, rss);
    history.rss = rss;
    history.rss_is_new = true;
}

static bool rss_has_rested(int64_t coarse)
{
    return coarse >= atomic_load_explicit(&history.next_rss, memory_order_relaxed);
}

static bool heap_has_moved(void)
{
    const int64_t heap = atomic_load_explicit(&segment.header->heap.total, memory_order_relaxed);
    return heap < atomic_load_explicit(&history.notable_below, memory_order_relaxed) ||
           heap > atomic_load_explicit(&history.notable_above, memory_order_relaxed);
}

static void add_up_pending(struct scratch *scratch, uint32_t tag_count)
{
    for (uint32_t id = 0; id < tag_count; id++)
        scratch->tags[id].pending = (struct tag_total){0};
    for (uint32_t number = 0; number < threads_attached(); number++) {
        const struct wire_thread *thread = SEGMENT_ITEM(struct wire_thread, WIRE_THREADS, number);
        for (uint32_t entry = 0; entry < WIRE_PENDING_ENTRIES; entry++) {
            struct wire_change change;
            const uint32_t account = wire_thread_pending(thread, entry, &change);
            if (account == ACCOUNT_NONE || !accounts_has(account))
                continue;
            struct tag_total *pending = &scratch->tags[accounts_key(account)->tag].pending;
            pending->bytes += change.bytes;
            pending->blocks += change.allocations - change.frees;
        }
    }
}

static struct entry entry_of(const struct wire_gauge *gauge, struct tag_total pending, bool used)
{
    return (struct entry){gauge->bytes + pending.bytes, gauge->blocks + pending.blocks, gauge->peak, used};
}

/* Returns the number of tags. */
static uint32_t take_once(struct scratch *scratch)
{
    const uint32_t tag_count = names_tag_count();
    add_up_pending(scratch, tag_count);
    for (uint32_t id = 0; id < tag_count; id++) {
        const struct wire_tag *tag = SEGMENT_ITEM(struct wire_tag, WIRE_TAGS, id);
        struct tag_state *state = &scratch->tags[id];
        state->taken.heap = entry_of(&tag->name.heap, state->pending, names_uses(id) & WIRE_USE_HEAP);
        state->taken.external = entry_of(&tag->external, (struct tag_total){0}, names_uses(id) & WIRE_USE_EXTERNAL);
    }
    return tag_count;
}

static uint64_t sum_of_epochs(void)
{
    uint64_t sum = 0;
    for (uint32_t number = 0; number < threads_attached(); number++)
        sum += SEGMENT_ITEM(struct wire_thread, WIRE_THREADS, number)->epoch;
    return sum;
}

/* A block that another thread frees under one tag and allocates under the next could be seen under both. */
static uint32_t take_sample(struct scratch *scratch)
{
    for (int attempt = 1;; attempt++) {
        const uint64_t before = sum_of_epochs();
        const uint32_t tag_count = take_once(scratch);
        atomic_thread_fence(memory_order_acquire); /* the deltas are read before the epochs */
        if (attempt == SAMPLE_ATTEMPTS || sum_of_epochs() == before)
            return tag_count;
    }
}

static uint8_t *put_entry(uint8_t *out, uint32_t tag, enum wire_use use, const struct entry *entry,
                          const struct entry *before)
{
    if (!entry->used || (before->used && before->bytes == entry->bytes && before->blocks == entry->blocks &&
                         before->peak == entry->peak))
        return out;
    out = varint_put(out, tag);
    out = varint_put(out, use);
    out = varint_put(out, entry->bytes);
    out = varint_put(out, entry->blocks);
    return varint_put(out, entry->peak);
}

static struct wire_record encode_sample(struct scratch *scratch, bool whole)
{
    static const struct tag_sample nothing;
    const uint32_t tag_count = take_sample(scratch);
    uint8_t *out = varint_put(scratch->body, (int64_t)segment.header->frames);
    out = varint_put(out, segment.header->heap.peak);
    for (uint32_t id = 0; id < tag_count; id++) {
        struct tag_state *state = &scratch->tags[id];
        const struct tag_sample *before = whole ? &nothing : &state->written;
        out = put_entry(out, id, WIRE_USE_HEAP, &state->taken.heap, &before->heap);
        out = put_entry(out, id, WIRE_USE_EXTERNAL, &state->taken.external, &before->external);
        state->written = state->taken;
    }
    return (struct wire_record){.size = (uint32_t)(out - scratch->body),
                                .type = whole ? WIRE_RECORD_SAMPLE : WIRE_RECORD_CHANGES};
}

/* Changes rest on the sample before them, so a whole one follows a failure. */
static void write_figures(struct wire_record record)
{
    if (history.rss_is_new)
        write_record((struct wire_record){.size = sizeof history.rss, .type = WIRE_RECORD_RSS, .time = record.time},
                     &history.rss);
    history.rss_is_new = false;
    const uint32_t span = (uint32_t)wire_record_span(record.size);
    if (!write_record(record, history.scratch->body))
        history.room_for_changes = 0;
    else if (record.type == WIRE_RECORD_SAMPLE)
        history.room_for_changes = segment.sections[WIRE_RING].capacity / WHOLE_SAMPLES_PER_RING;
    else
        history.room_for_changes -= span < history.room_for_changes ? span : history.room_for_changes;
}

/* Returns the bytes written. */
static uint32_t copy_new_reading(int64_t time)
{
    const void *stored = SEGMENT_ITEM(char, WIRE_READING, 0);
    const uint32_t room = WIRE_READING_ROOM(names_tag_count());
    struct wire_reading reading;
    memcpy(&reading, stored, sizeof reading);
    if (reading.size == 0 || reading.size > room - sizeof reading || reading.checksum == history.copied_checksum)
        return 0;
    history.copied_checksum = reading.checksum;
    const uint32_t size = (uint32_t)sizeof reading + reading.size;
    write_record((struct wire_record){.size = size, .type = WIRE_RECORD_READING, .time = time}, stored);
    return size;
}

enum occasion { TIMED, FRAME, MARK };

static void write_sample(int64_t now, enum occasion occasion)
{
    if (!history.scratch)
        history.scratch = pages_new(sizeof *history.scratch, WIRE_PART_TABLES);
    history.next_sample = now + SECOND;
    if (!history.scratch) {
        losses_count(WIRE_LOSS_RECORDS);
        return;
    }
    const bool ends_frame = occasion == FRAME;
    struct wire_record record = encode_sample(history.scratch, !ends_frame || history.room_for_changes == 0);

    /* No sample was taken when the program went idle, but the heap has not changed since, so the present values were
     * also those of that time. */
    const int64_t quiet_since = history.last_look + WIRE_ACTIVE_STEP;
    const bool was_quiet = history.last_sample != 0 && history.last_sample < quiet_since && quiet_since + SECOND < now;
    /* A process that ends within a second has no use for a history. */
    if (occasion == MARK ||
        (history.last_sample != 0 && account_samples_are_due(now) && now >= history.next_accounts)) {
        history.next_accounts = now + SECOND - WIRE_ACTIVE_STEP;
        account_samples_write(was_quiet ? quiet_since : now);
        if (was_quiet)
            account_samples_repeat(now);
    }
    if (was_quiet) {
        record.time = quiet_since;
        write_figures(record);
    }
    const int64_t written = record.size + copy_new_reading(now);
    if (!ends_frame || rss_has_rested(clock_read(CLOCK_MONOTONIC_COARSE)) || heap_has_moved())
        read_rss(now);
    record.time = history.last_sample = now;
    record.flags = ends_frame ? WIRE_RECORD_ENDS_FRAME : 0;
    write_figures(record);
    if (written > RING_BYTES_PER_SECOND)
        history.next_sample = now + written * SECOND / RING_BYTES_PER_SECOND;
}

void ring_samples_tick(int64_t coarse)
{
    const bool look_is_due = coarse >= atomic_load_explicit(&history.next_look, memory_order_relaxed);
    const bool rss_is_due = rss_has_rested(coarse) && heap_has_moved();
    if (!(look_is_due || rss_is_due) || !lock_try(&history.lock))
        return;
    history.next_look = coarse + WIRE_ACTIVE_STEP;
    const int64_t now = clock_now();
    if (now >= history.next_sample)
        write_sample(now, TIMED);
    else if (rss_is_due)
        read_rss(now);
    segment.header->active = history.last_look = now;
    lock_drop(&history.lock);
}

void ring_samples_read_rss(void)
{
    if (!lock_try(&history.lock))
        return;
    read_rss(clock_now());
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

void ring_samples_end_frame(void)
{
    struct wire_header *header = segment.header;
    if (header->frames == 0 && tracker_setup()->options.given & OPTION_SAMPLE_FRAMES) {
        ring_samples_tick(clock_read(
            CLOCK_MONOTONIC_COARSE)); /* so that a sample comes before the first frame's, as a capture's first row */
        header->control.sample_frames_until = clock_now() + WIRE_MAX_LEASE;
    }
    if (frames_are_wanted()) {
        lock_take(&history.lock);
        header->frames++; /* under the lock, since readers tell by the numbers whether a sample is missing */
        write_sample(clock_now(), FRAME);
        lock_drop(&history.lock);
    } else {
        header->frames++;
    }
    ring_samples_tick(clock_read(CLOCK_MONOTONIC_COARSE));
}

void ring_samples_mark(const char *name)
{
    const uint32_t length = (uint32_t)strnlen(name, WIRE_MAX_NAME);
    lock_take(&history.lock);
    const int64_t now = clock_now();
    write_sample(now, MARK);
    write_record((struct wire_record){.size = length, .type = WIRE_RECORD_MARK, .time = now}, name);
    lock_drop(&history.lock);
}

void ring_samples_after_fork(void)
{
    struct scratch *scratch = history.scratch;
    memset(&history, 0, sizeof history);
    history.scratch = scratch;
    account_samples_after_fork();
}
