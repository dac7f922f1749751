/* What goes into the ring, and when. The tracker has no thread or timer, so the program's own threads write the samples
 * as they pass through a slow path or end a frame. Any thread that is busy, with the tracker on. */
#ifndef TRACKER_HISTORY_H
#define TRACKER_HISTORY_H

/* Call it before the heap changes. It samples about once a second, and never waits for another thread. */
void history_tick(void);

void history_end_frame(void);

/* Writes a sample too, so that a mark has figures of its own. */
void history_mark(const char *name);

void history_after_fork(void);

#endif
