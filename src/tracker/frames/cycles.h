/* Opening and closing scopes. For a thread that is busy, with the tracker on.
 *
 * The inline functions are the whole cost of nearly every scope: two readings of the stopwatch, three words of its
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

ALWAYS_INLINE void cycles_open(struct lane *lane, struct node *node, bool is_call, int64_t now)
{
    frames_tick(now);
    node->began = now;
    cycles_add(&node->bytes, 1 - 2 * (uint64_t)lane_allocated(lane));
    cycles_add(&node->wire->calls, is_call);
    cycles_add(&node->wire->time, 1 - 2 * (uint64_t)now);
    lane->current = node;
    lane->guess = &node->after_opening;
}

/* With a node's id: a token that stands for the inside of that node, which is not its own to close. */
#define CYCLES_MARK (UINT64_C(1) << 32)

/* Returns the id of the node that it has opened, a mark if the scope is open already, or 0. */
ALWAYS_INLINE uint64_t cycles_enter(struct lane *lane, uint32_t stat, bool is_call)
{
    struct node *parent = lane->current, *node = *lane->guess;
    if (UNLIKELY(!node || node->key.stat != stat || node->key.parent != parent)) {
        if (parent->key.stat == stat && parent->wire) {
            cycles_add(&parent->wire->calls, is_call);
            return CYCLES_MARK | parent->id;
        }
        node = *lane->guess = nodes_find(lane, &(struct node_key){.parent = parent, .stat = stat}, false);
        if (!node)
            return 0;
    }
    cycles_open(lane, node, is_call, stopwatch_read(&lane->watch));
    return node->id;
}

uint32_t cycles_enter_command(struct lane *lane, uint32_t stat, struct wire_origin origin, struct ticket ticket,
                              const char *detail);

/* Closes the innermost scope but for its spans, and returns the last of those. */
ALWAYS_INLINE struct wire_span cycles_close(struct lane *lane, int64_t now)
{
    struct node *node = lane->current;
    cycles_add(&node->bytes, 2 * (uint64_t)lane_allocated(lane) - 1);
    cycles_add(&node->wire->time, 2 * (uint64_t)now - 1);
    lane->current = node->key.parent;
    lane->guess = &node->after_closing;
    return span_make(WIRE_SPAN_SCOPE, node->path, node->began, now - node->began);
}

void cycles_leave_slowly(struct lane *lane, uint32_t node);

/* Closes that node, and all that are open inside it. */
ALWAYS_INLINE void cycles_leave(struct lane *lane, uint32_t node)
{
    if (UNLIKELY(!lane || lane->current->id != node || lane->current->calls)) {
        cycles_leave_slowly(lane, node);
        return;
    }
    const int64_t now = stopwatch_read(&lane->watch);
    const struct wire_span span = cycles_close(lane, now);
    spans_write(&lane->spans, lane->id, &span, 1, now);
    frames_tick(now);
}

/* Closes all that are open inside that node, if it is open itself. */
void cycles_leave_inside(struct lane *lane, uint32_t node);

/* Closes what a thread has left open, and gives its lane back. */
void cycles_end_thread(struct lane *lane);

/* For all of timing/. */
bool cycles_publish(void);
void cycles_after_fork(void);

#endif
