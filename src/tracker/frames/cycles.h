/* Opening and closing scopes. For a thread that is busy, with the tracker on.
 *
 * The inline functions are the whole cost of nearly every scope: two readings of the clock, three words of its
 * node, and one span. A frame runs its scopes in much the same order as the last, so the node is mostly guessed. */
#ifndef TRACKER_FRAMES_CYCLES_H
#define TRACKER_FRAMES_CYCLES_H

#include "tracker/frames/calls.h"
#include "tracker/frames/frames.h"
#include "tracker/frames/tracks.h"

/* Tells an open scope's node from one of the same id in a forked child. */
INTERNAL uint32_t cycles_generation;

/* For a word that only this thread writes. */
ALWAYS_INLINE void cycles_add(_Atomic int64_t *word, uint64_t amount)
{
    const uint64_t before = (uint64_t)atomic_load_explicit(word, memory_order_relaxed);
    atomic_store_explicit(word, (int64_t)(before + amount), memory_order_release);
}

ALWAYS_INLINE void cycles_open(struct track *track, struct scope_node *node, bool is_call, int64_t now)
{
    frames_tick(now);
    node->began = now;
    cycles_add(&node->bytes, 1 - 2 * (uint64_t)track_allocated(track));
    cycles_add(&node->wire->calls, is_call);
    cycles_add(&node->wire->time, 1 - 2 * (uint64_t)now);
    track->current = node;
    track->guess = &node->after_opening;
}

/* With a node's id: a token that stands for the inside of that node, which is not its own to close. */
#define CYCLES_MARK (UINT64_C(1) << 32)

/* Returns the id of the node that it has opened, a mark if the scope is open already, or 0. */
ALWAYS_INLINE uint64_t cycles_enter(struct track *track, uint32_t stat, bool is_call)
{
    struct scope_node *parent = track->current, *node = *track->guess;
    if (UNLIKELY(!node || node->key.stat != stat || node->key.parent != parent)) {
        if (parent->key.stat == stat && parent->wire) {
            cycles_add(&parent->wire->calls, is_call);
            return CYCLES_MARK | parent->id;
        }
        node = *track->guess = nodes_find(track, &(struct node_key){.parent = parent, .stat = stat}, false);
        if (!node)
            return 0;
    }
    cycles_open(track, node, is_call, tsc_clock_read(&track->watch));
    return node->id;
}

uint32_t cycles_enter_command(struct track *track, uint32_t stat, struct wire_origin origin,
                              struct enqueue_info enqueued, const char *detail);

/* Closes the innermost scope but for its spans, and returns the last of those. */
ALWAYS_INLINE struct wire_span cycles_close(struct track *track, int64_t now)
{
    struct scope_node *node = track->current;
    cycles_add(&node->bytes, 2 * (uint64_t)track_allocated(track) - 1);
    cycles_add(&node->wire->time, 2 * (uint64_t)now - 1);
    track->current = node->key.parent;
    track->guess = &node->after_closing;
    return span_make(WIRE_SPAN_SCOPE, node->path, node->began, now - node->began);
}

void cycles_leave_slowly(struct track *track, uint32_t node);

/* Closes that node, and all that are open inside it. */
ALWAYS_INLINE void cycles_leave(struct track *track, uint32_t node)
{
    if (UNLIKELY(!track || track->current->id != node || track->current->calls)) {
        cycles_leave_slowly(track, node);
        return;
    }
    const int64_t now = tsc_clock_read(&track->watch);
    const struct wire_span span = cycles_close(track, now);
    spans_write(&track->spans, track->id, &span, 1, now);
    frames_tick(now);
}

/* Closes all that are open inside that node, if it is open itself. */
void cycles_leave_inside(struct track *track, uint32_t node);

/* Closes what a thread has left open, and gives its track back. */
void cycles_end_thread(struct track *track);

/* For all of tracker/frames. */
bool cycles_publish(void);
void cycles_after_fork(void);

#endif
