/* The end of a frame, or of a window: its record, and the keeping of hitches. Any thread that is busy, with the tracker
 * on. */
#ifndef TRACKER_FRAMES_FRAMES_H
#define TRACKER_FRAMES_FRAMES_H

#include "tracker/os/os.h"

#include <stdatomic.h>

/* When the open window is due to end; FRAMES_NO_WINDOW once the program has frames of its own. */
INTERNAL _Atomic int64_t frames_window_end;
#define FRAMES_NO_WINDOW INT64_MAX

__attribute__((cold)) void frames_end_window(int64_t now);

/* Call it before a scope opens and after one has closed. It never waits for another thread. */
static inline void frames_tick(int64_t now)
{
    if (UNLIKELY(now >= atomic_load_explicit(&frames_window_end, memory_order_relaxed)))
        frames_end_window(now);
}

void frames_end(void);

/* The number of the open frame; 0 in a window. */
int64_t frames_number(void);

void frames_after_fork(void);

#endif
