/* A track is the timeline of one thread that times scopes or queues commands (wire/timing.h). It belongs to one thread
 * at a time, which takes a lock only to get it and to give it back. For a thread that is busy, with the tracker on. */
#ifndef TRACKER_FRAMES_TRACKS_H
#define TRACKER_FRAMES_TRACKS_H

#include "tracker/frames/nodes.h"
#include "tracker/frames/spans.h"
#include "tracker/frames/tsc_clock.h"
#include "tracker/thread.h"

struct track {
    struct scope_node root;
    struct scope_node *current; /* the innermost open scope, or the root */
    struct scope_node **guess;  /* at the node that will be opened next */
    struct tsc_clock watch;
    struct span_writer spans;
    struct thread *_Atomic thread; /* NULL while it is idle */
    uint32_t id, phase;
    _Atomic uint32_t pool; /* its name less a number at the end */
    uint32_t renamings;    /* as of when it looked at its thread's name */
    bool named_by_program;
};

INTERNAL _Atomic uint32_t tracks_renamings;

struct track *track_get_slowly(void);

/* The calling thread's track, or NULL. */
static inline struct track *track_get(void)
{
    struct track *track = LIKELY(self.thread) ? self.thread->track : NULL;
    if (LIKELY(track && track->renamings == atomic_load_explicit(&tracks_renamings, memory_order_relaxed)))
        return track;
    return track_get_slowly();
}

/* The bytes that its thread has ever allocated. Any thread may ask. */
static inline int64_t track_allocated(const struct track *track)
{
    const struct thread *thread = atomic_load_explicit(&track->thread, memory_order_acquire);
    return LIKELY(thread) ? (int64_t)thread_allocated(thread) : 0;
}

/* Names the calling thread's track for good. */
void tracks_name_mine(const char *name);

bool tracks_has(uint32_t id);

/* Its scopes must all have been closed. */
void tracks_give_back(struct track *track, int64_t now);

/* A child begins with no tracks. */
void tracks_after_fork(void);

#endif
