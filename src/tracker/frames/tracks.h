/* The threads that time scopes or queue commands (wire/timing.h). A lane belongs to one thread at a time, which takes a
 * lock only to get it and to give it back. For a thread that is busy, with the tracker on. */
#ifndef TRACKER_FRAMES_TRACKS_H
#define TRACKER_FRAMES_TRACKS_H

#include "tracker/frames/nodes.h"
#include "tracker/frames/spans.h"
#include "tracker/frames/tsc_clock.h"
#include "tracker/thread.h"

struct lane {
    struct node root;
    struct node *current; /* the innermost open scope, or the root */
    struct node **guess;  /* at the node that will be opened next */
    struct stopwatch watch;
    struct span_writer spans;
    struct thread *_Atomic thread; /* NULL while it is idle */
    uint32_t id, phase;
    _Atomic uint32_t pool; /* its name less a number at the end */
    uint32_t renamings;    /* as of when it looked at its thread's name */
    bool named_by_program;
};

INTERNAL _Atomic uint32_t lanes_renamings;

struct lane *lane_get_slowly(void);

/* The calling thread's lane, or NULL. */
static inline struct lane *lane_get(void)
{
    struct lane *lane = LIKELY(self.thread) ? self.thread->lane : NULL;
    if (LIKELY(lane && lane->renamings == atomic_load_explicit(&lanes_renamings, memory_order_relaxed)))
        return lane;
    return lane_get_slowly();
}

/* The bytes that its thread has ever allocated. Any thread may ask. */
static inline int64_t lane_allocated(const struct lane *lane)
{
    const struct thread *thread = atomic_load_explicit(&lane->thread, memory_order_acquire);
    return LIKELY(thread) ? (int64_t)sampling_allocated(&thread->sampling) : 0;
}

/* Names the calling thread's lane for good. */
void lanes_name_mine(const char *name);

bool lanes_has(uint32_t id);

/* Its scopes must all have been closed. */
void lanes_give_back(struct lane *lane, int64_t now);

/* A child begins with no lanes. */
void lanes_after_fork(void);

#endif
