#include "tracker/frames/frames.h"

#include "base/clock.h"
#include "base/varint.h"
#include "tracker/frames/stats.h"
#include "tracker/frames/tracks.h"
#include "tracker/memory/pages.h"
#include "tracker/os/lock.h"
#include "tracker/segment/losses.h"
#include "tracker/segment/ring.h"
#include "tracker/segment/ring_samples.h"
#include "tracker/segment/segment.h"

#include <string.h>

/* Some 25,000 nodes, and a quarter of a ring. Only as much of it becomes resident as is used. */
enum { LARGEST_BODY = 256 << 10, RECENT_FRAMES = WIRE_HITCH_NEIGHBOURS + 1 };

struct recent_frame {
    struct wire_record record; /* its size is 0 once it is in the ring of hitches */
    int64_t began;
    uint8_t body[LARGEST_BODY];
};

_Atomic int64_t frames_window_end;

static struct {
    struct lock lock;
    struct recent_frame *recent;
    _Atomic int64_t number;
    uint64_t written;
    bool has_begun;
    int64_t began;
    uint64_t allocated_before;
    uint32_t neighbours_due;
} frames;

static int64_t hitch_threshold(void)
{
    const int64_t chosen = segment.header->control.hitch_threshold;
    return chosen > 0 ? chosen : WIRE_DEFAULT_HITCH_THRESHOLD;
}

static bool encode(struct recent_frame *frame, uint32_t track, int64_t now)
{
    const int64_t length = now - frames.began, threshold = hitch_threshold();
    const int64_t head[] = {frames.number, length, track, threshold,
                            (int64_t)(threads_allocated() - frames.allocated_before)};
    uint8_t *out = frame->body;
    for (size_t i = 0; i < sizeof head / sizeof *head; i++)
        out = varint_put(out, head[i]);
    frames.allocated_before += (uint64_t)head[4];

    /* Each list is ended by a 0, which takes one byte. */
    bool complete = nodes_end_frame(now, &out, frame->body + LARGEST_BODY - 2);
    out = varint_put(out, 0);
    complete &= stats_end_frame(&out, frame->body + LARGEST_BODY - 1);
    out = varint_put(out, 0);

    frame->began = frames.began;
    frame->record = (struct wire_record){.size = (uint32_t)(out - frame->body),
                                         .type = WIRE_RECORD_FRAME,
                                         .flags = frames.number > 0 && length > threshold ? WIRE_RECORD_IS_HITCH : 0,
                                         .time = now};
    return complete;
}

/* Those of the latest frames that have not been kept yet, oldest first. */
static bool keep_recent(void)
{
    bool complete = true, is_first = true;
    for (uint64_t at = frames.written; at < frames.written + RECENT_FRAMES; at++) {
        struct recent_frame *frame = &frames.recent[at % RECENT_FRAMES];
        if (frame->record.size == 0)
            continue;
        if (is_first)
            spans_keep_since(frame->began);
        complete &= ring_write(WIRE_HITCH_RING, frame->record, frame->body);
        frame->record.size = 0;
        is_first = false;
    }
    return complete;
}

static bool write_frame(uint32_t track, int64_t now)
{
    if (!frames.recent)
        frames.recent = pages_new(RECENT_FRAMES * sizeof *frames.recent, WIRE_PART_TABLES);
    if (!frames.recent)
        return false;

    struct recent_frame *frame = &frames.recent[frames.written++ % RECENT_FRAMES];
    bool complete = encode(frame, track, now);
    complete &= ring_write(WIRE_FRAME_RING, frame->record, frame->body);
    const bool is_hitch = frame->record.flags & WIRE_RECORD_IS_HITCH;
    if (is_hitch || frames.neighbours_due > 0) {
        complete &= keep_recent();
        frames.neighbours_due = is_hitch ? WIRE_HITCH_NEIGHBOURS : frames.neighbours_due - 1;
        segment.header->hitches += is_hitch;
    }
    return complete;
}

static void end_and_begin(uint32_t track, int64_t now)
{
    if (!frames.has_begun)
        frames.allocated_before = threads_allocated();
    else if (!write_frame(track, now))
        losses_count(WIRE_LOSS_FRAMES);
    frames.has_begun = true;
    segment.header->frame_began = frames.began = now;
}

void frames_end_window(int64_t now)
{
    if (!lock_try(&frames.lock))
        return;
    if (now >= frames_window_end) {
        end_and_begin(0, now);
        frames_window_end = now + WIRE_WINDOW;
    }
    lock_drop(&frames.lock);
    ring_samples_tick(clock_read(CLOCK_MONOTONIC_COARSE)); /* readers see past windows only at samples, which a program
                                                            * that seldom allocates would lack
                                                            */
}

void frames_end(void)
{
    struct track *track = track_get();
    lock_take(&frames.lock);
    end_and_begin(track ? track->id : 0, track ? tsc_clock_restart(&track->watch) : clock_now());
    if (frames.number++ == 0)
        frames_window_end = FRAMES_NO_WINDOW;
    lock_drop(&frames.lock);
}

int64_t frames_number(void)
{
    return atomic_load_explicit(&frames.number, memory_order_relaxed);
}

void frames_after_fork(void)
{
    struct recent_frame *recent = frames.recent;
    memset(&frames, 0, sizeof frames);
    frames.recent = recent;
    for (size_t i = 0; recent && i < RECENT_FRAMES; i++)
        recent[i].record.size = 0;
    frames_window_end = 0;
}
