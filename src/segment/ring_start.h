/* Whether a ring had lost records that a new reader would be expected to have. Safe on any thread. */
#ifndef SEGMENT_RING_START_H
#define SEGMENT_RING_START_H

#include "base/clock.h"
#include "segment/section_cache.h"
#include "snapshot/snapshot.h"

/* Ask at the reader's first snapshot. One that attaches to a process in mid-life answers only for what follows. */
static inline bool ring_start_is_lost(const struct section_cache *sections, enum wire_section_id ring,
                                      const struct snapshot *first)
{
    const bool in_mid_life = first->state == PROCESS_LIVE && first->time - 10 * SECOND > first->started;
    return !in_mid_life && sections->latest.later_rings[ring - WIRE_FRAME_RING].tail > 0;
}

#endif
