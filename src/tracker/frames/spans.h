/* The host's side of the detail behind the stats (wire/timing.h). A track writes to a block of its own, and takes the
 * next with one atomic exchange. Any thread that is busy, with the tracker on. */
#ifndef TRACKER_FRAMES_SPANS_H
#define TRACKER_FRAMES_SPANS_H

#include "tracker/os/os.h"
#include "wire/timing.h"

/* One track's. Zeroed, it has no block. */
struct span_writer {
    struct wire_span_block *block;
    uint32_t room;
    uint64_t scopes;
    int64_t retry_after; /* no block was free: do not search again for every scope */
};

static inline struct wire_span span_make(enum wire_span_type type, uint32_t path, int64_t time, int64_t value)
{
    const uint64_t largest = UINT64_MAX >> WIRE_SPAN_VALUE_SHIFT;
    const uint64_t kept = (uint64_t)value < largest ? (uint64_t)value : largest;
    return (struct wire_span){type | (uint64_t)path << WIRE_SPAN_PATH_SHIFT | kept << WIRE_SPAN_VALUE_SHIFT, time};
}

/* Counts a loss where it fails. */
bool spans_take_block(struct span_writer *writer, uint32_t track, int64_t now);
void spans_give_block_back(struct span_writer *writer, int64_t now);

/* The spans of one scope. */
static inline void spans_write(struct span_writer *writer, uint32_t track, const struct wire_span *spans,
                               uint32_t count, int64_t now)
{
    if (LIKELY(count <= writer->room) || spans_take_block(writer, track, now)) {
        struct wire_span *place = &writer->block->spans[WIRE_BLOCK_SPANS - writer->room];
        for (uint32_t i = 0; i < count; i++)
            place[i] = spans[i];
        writer->room -= count;
        atomic_store_explicit(&writer->block->count, WIRE_BLOCK_SPANS - writer->room, memory_order_release);
    }
    writer->scopes++;
}

/* Spares the blocks that were in use since then, in place of those that were spared longest ago. One thread at a time.
 */
void spans_keep_since(int64_t time);

void spans_after_fork(void);

#endif
