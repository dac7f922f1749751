/* What goes into the ring, and when. The tracker has no thread or timer, so the program's own threads write the samples
 * as they pass through a slow path or end a frame. Any thread that is busy, with the tracker on. */
#ifndef TRACKER_SEGMENT_RING_SAMPLES_H
#define TRACKER_SEGMENT_RING_SAMPLES_H

#include <stdint.h>

/* Call it before the heap changes. `coarse` is CLOCK_MONOTONIC_COARSE's time. It samples about once a second, and never
 * waits for another thread. */
void ring_samples_tick(int64_t coarse);

/* For the process's last moment. It never waits either. */
void ring_samples_read_rss(void);

void ring_samples_end_frame(void);

/* Writes a sample too, so that a mark has figures and an RSS of its own. */
void ring_samples_mark(const char *name);

void ring_samples_after_fork(void);

#endif
