/* One decoded frame: what each scope took on each thread, and the counters' values. Its paths and stats are ids in a
 * timing (timing.h). Times are nanoseconds. One thread at a time. */
#ifndef FRAMES_FRAME_H
#define FRAMES_FRAME_H

#include "snapshot/snapshot.h"

/* All calls of one path on one thread in one frame. */
struct frame_scope {
    uint32_t node;   /* unique in the frame, and the same in every frame */
    uint32_t parent; /* the index of an earlier scope of the frame, on the same track; or NO_PARENT */
    uint32_t path, track;
    const char *thread;
    int64_t calls;       /* that began in this frame */
    int64_t time, bytes; /* with its children's; the bytes are UNAVAILABLE in an open frame */
    int64_t own_time;
    bool running; /* it has not ended; only an open frame tells */

    /* Of a command. The first three are UNAVAILABLE in an open frame. */
    int64_t queue_time, longest_queue_time;
    int64_t slowest;      /* the whole time of the slowest call, also outside this frame */
    int64_t queued_frame; /* of the slowest call; 0 if unknown */
    const char *detail;   /* of the slowest call; never NULL */
};

struct frame_value {
    uint32_t stat;
    double value; /* may be NAN or infinite */
};

struct frame_stats {
    int64_t number; /* from 1; 0 for the stretches of a second that stand in until a program ends a frame */
    int64_t end, length, threshold;
    int64_t bytes;      /* that all threads allocated */
    uint32_t track;     /* that called llm_frame; 0 if none did */
    const char *thread; /* its name, or "" */
    bool hitch;
    bool open; /* it has not ended, so `end` is the latest time at which the program is known to have run */
    struct frame_scope *scopes; /* in rising order of node */
    struct frame_value *values; /* of the counters, accumulators and memory stats whose groups were on */
    size_t scope_count, value_count;
};

static inline int64_t frame_begin(const struct frame_stats *frame)
{
    return frame->end - frame->length;
}

/* A copy in one block, with the arrays and the details. Free it with free. */
struct frame_stats *frame_copy(const struct frame_stats *frame);

/* The frame's scope for that node, or NULL. */
const struct frame_scope *frame_find(const struct frame_stats *frame, uint32_t node);

/* That scope's time, or 0. */
int64_t frame_time_in(const struct frame_stats *frame, uint32_t node);

/* Puts a frame together from a segment's record or a recording's, and reuses its memory for the next. Start with a
 * zeroed builder. */
struct frame_builder {
    struct frame_stats frame;
    size_t scope_capacity, value_capacity;
    struct string_arena *details;
};

/* Starts a frame like `head`, with no scopes or values. */
void frame_builder_begin(struct frame_builder *builder, const struct frame_stats *head);

/* Copies the scope's detail. */
void frame_builder_add_scope(struct frame_builder *builder, const struct frame_scope *scope);
void frame_builder_add_value(struct frame_builder *builder, uint32_t stat, double value);

/* Sets each scope's own time. The frame lasts until the next is begun. */
const struct frame_stats *frame_builder_finish(struct frame_builder *builder);
void frame_builder_free(struct frame_builder *builder);

/* The bytes that frame_copy takes. */
size_t frame_size(const struct frame_stats *frame);

#endif
