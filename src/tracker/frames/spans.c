#include "tracker/frames/spans.h"

#include "base/clock.h"
#include "tracker/os/lock.h"
#include "tracker/segment/losses.h"
#include "tracker/segment/segment.h"

#include <string.h>

#define RETRY_TIME (10 * MILLISECOND)

struct place {
    atomic_bool taken;
    _Atomic int64_t given_back;
    _Atomic uint64_t spared_at; /* 0 if it was never spared */
};

SPARSE static struct {
    struct lock growth;
    _Atomic uint32_t committed;
    _Atomic uint64_t serial, times_spared;
    struct place places[WIRE_SPAN_BLOCKS];
} spans;

static uint32_t capacity(void)
{
    return segment.sections[WIRE_SPANS].capacity;
}

static bool is_spared(const struct place *place)
{
    const uint64_t spared_at = place->spared_at;
    return spared_at != 0 && spans.times_spared - spared_at < capacity() / 2;
}

static bool is_committed(uint32_t index)
{
    if (index < spans.committed)
        return true;
    lock_take(&spans.growth);
    if (index >= spans.committed && segment_reserve(WIRE_SPANS, index + 1)) {
        segment_set_count(WIRE_SPANS, index + 1);
        spans.committed = index + 1;
    }
    lock_drop(&spans.growth);
    return index < spans.committed;
}

static void begin_block(struct span_writer *writer, uint32_t index, uint32_t track, uint64_t serial)
{
    struct wire_span_block *block = SEGMENT_ITEM(struct wire_span_block, WIRE_SPANS, index);
    atomic_store_explicit(&block->serial, 0, memory_order_relaxed);
    atomic_thread_fence(memory_order_release);
    atomic_store_explicit(&block->count, 0, memory_order_relaxed);
    block->track = track;
    block->scopes_before = writer->scopes;
    atomic_store_explicit(&block->serial, serial, memory_order_release);
    writer->block = block;
    writer->room = WIRE_BLOCK_SPANS;
}

bool spans_take_block(struct span_writer *writer, uint32_t track, int64_t now)
{
    spans_give_block_back(writer, now);
    for (uint32_t tries = 0; now >= writer->retry_after && tries < capacity(); tries++) {
        const uint64_t serial = ++spans.serial;
        const uint32_t index = (uint32_t)((serial - 1) % capacity());
        struct place *place = &spans.places[index];
        if (!is_spared(place) && is_committed(index) && !atomic_exchange(&place->taken, true)) {
            begin_block(writer, index, track, serial);
            return true;
        }
    }
    if (now >= writer->retry_after)
        writer->retry_after = now + RETRY_TIME;
    losses_count(WIRE_LOSS_SPANS);
    return false;
}

void spans_give_block_back(struct span_writer *writer, int64_t now)
{
    if (!writer->block)
        return;
    struct place *place = &spans.places[writer->block - SEGMENT_ITEM(struct wire_span_block, WIRE_SPANS, 0)];
    atomic_store_explicit(&place->given_back, now, memory_order_relaxed);
    atomic_store_explicit(&place->taken, false, memory_order_release);
    writer->block = NULL;
    writer->room = 0;
}

/* From the block that is next to be reused, which is the oldest: if there are too many, the newest stay. */
void spans_keep_since(int64_t time)
{
    const uint64_t oldest = spans.serial;
    for (uint32_t step = 0; step < capacity(); step++) {
        struct place *place = &spans.places[(oldest + step) % capacity()];
        if ((place->taken || place->given_back > time) && !is_spared(place))
            place->spared_at = ++spans.times_spared;
    }
}

void spans_after_fork(void)
{
    if (spans.serial != 0)
        memset(&spans, 0, sizeof spans);
}
