/* What a command's node knows beyond its time: the waits in the queue, the call that is running, and the slowest of the
 * frame. Its own thread writes it and never waits. Whoever ends a frame reads it, one at a time. */
#ifndef TRACKER_FRAMES_CALLS_H
#define TRACKER_FRAMES_CALLS_H

#include "base/varint.h"
#include "wire/layout.h"
#include "wire/timing.h"

enum {
    CALL_DETAIL_WORDS = (WIRE_MAX_NAME + 7) / 8,
    CALL_MAX_SPANS = (WIRE_MAX_NAME + WIRE_SPAN_TEXT_SIZE - 1) / WIRE_SPAN_TEXT_SIZE + 1,
    CALLS_MAX_ENCODED = 5 * VARINT_MAX_SIZE + WIRE_MAX_NAME,
};

/* When and where a command was queued. A time of 0 says that this is unknown. */
struct enqueue_info {
    int64_t time, frame;
    uint32_t track, path;
};

/* A copy is good if `version` was even, and the same before and after it. */
struct shared_call {
    _Atomic uint32_t version, length;
    _Atomic int64_t time, frame;
    _Atomic uint64_t detail[CALL_DETAIL_WORDS];
};

/* Zeroed, it has seen no call. */
struct calls {
    struct enqueue_info enqueued;
    struct shared_call running; /* its time is when it began */
    struct shared_call slowest;
    _Atomic int64_t waited, longest_wait;
    int64_t waited_before;
    _Atomic uint32_t frames_ended, frames_seen; /* where these differ, `slowest` and `longest_wait` are out of date */
};

void calls_begin(struct calls *calls, struct enqueue_info enqueued, const char *detail, int64_t now);

/* Gives the spans that go before the command's own, and returns their number. */
uint32_t calls_end(struct calls *calls, int64_t time_taken, struct wire_span spans[CALL_MAX_SPANS]);

/* Writes a command's part of a frame's record, and returns the byte after it. */
uint8_t *calls_end_frame(struct calls *calls, bool is_running, int64_t now, uint8_t *out);

#endif
