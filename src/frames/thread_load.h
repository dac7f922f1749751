/* How a frame's time divides into work and waiting on each thread. Safe on any thread. */
#ifndef FRAMES_THREAD_LOAD_H
#define FRAMES_THREAD_LOAD_H

#include "frames/timing.h"
#include "snapshot/format.h"

/* A scope's own time is waiting if it is marked as a wait, and otherwise work. Outside every scope, the thread that
 * ends the frame is taken to work, and nothing is known of the other threads. But where samples show that this thread
 * was blocked for longer than it was in waits, the rest is sleep and no work. */
struct thread_load {
    const char *thread; /* NULL for a track that the frame does not know */
    int64_t busy, waiting;
    int64_t asleep;  /* in neither of those; UNAVAILABLE without samples */
    int64_t outside; /* every scope; on the frame's own thread, part of `busy` and `asleep` */
    int64_t calls, bytes;
};

struct thread_loads {
    struct thread_load tracks[WIRE_MAX_TRACKS];
    size_t count; /* only so many are set */
};

void thread_loads_of(const struct timing *timing, const struct frame_stats *frame, struct thread_loads *loads);

static inline bool scope_waits(const struct timing *timing, const struct frame_scope *scope)
{
    return timing_stat(timing, scope->path)->kind == WIRE_STAT_WAIT;
}

static inline bool scope_is_command(const struct timing *timing, const struct frame_scope *scope)
{
    return timing_stat(timing, scope->path)->kind == WIRE_STAT_COMMAND;
}

/* The index of the innermost command at or around a scope, or NO_PARENT. */
uint32_t frame_command_around(const struct timing *timing, const struct frame_stats *frame, uint32_t scope);

/* Whether the scope is running, and none of its children is. */
bool frame_runs_in(const struct frame_stats *frame, size_t scope);

#endif
