/* How far one source has read a ring of events (frames, or worlds), and where its snapshots' windows ended. Each window
 * starts where the last ended, so no event falls between two snapshots. Times are since the epoch. One thread at a
 * time. */
#ifndef SEGMENT_WINDOW_CURSOR_H
#define SEGMENT_WINDOW_CURSOR_H

#include "base/clock.h"
#include "segment/section_cache.h"
#include "wire/ring.h"

/* Zero means that nothing has been read. */
struct window_cursor {
    int64_t read_at;            /* every event up to this time is known */
    int64_t present;            /* where the last window of the present ended */
    int64_t past, past_skipped; /* the same for the past; and what `past` goes back to if that snapshot is skipped */
    bool has_lost;              /* events, at any time so far */
};

/* Between snapshots the ring is read this often, before it drops anything. */
static inline bool window_cursor_wants_drain(const struct window_cursor *cursor, int64_t now)
{
    return now - cursor->read_at >= 200 * MILLISECOND;
}

/* Returns the window's start, or 0 for the first. The caller sets `present` to its end. Events that the ring dropped
 * before the first snapshot count as lost, unless the source attached to a process in mid-life. */
static inline int64_t window_cursor_begin_present(struct window_cursor *cursor, const struct section_cache *sections,
                                                  enum wire_section_id ring, const struct snapshot *snapshot)
{
    const bool in_mid_life = snapshot->state == PROCESS_LIVE && snapshot->time - 10 * SECOND > snapshot->started;
    cursor->has_lost |= cursor->present == 0 && !in_mid_life && WIRE_RING_ENDS(&sections->latest, ring)->tail > 0;
    return larger(cursor->present, cursor->past);
}

/* The same for a past snapshot of that time. The caller sets `past`. */
static inline int64_t window_cursor_begin_past(struct window_cursor *cursor, int64_t time)
{
    cursor->past_skipped = cursor->past;
    return cursor->present <= time ? larger(cursor->past, cursor->present) : cursor->past;
}

/* The last past snapshot went unused, so the next window takes in its events too. */
static inline void window_cursor_skip(struct window_cursor *cursor)
{
    cursor->past = cursor->past_skipped;
}

#endif
