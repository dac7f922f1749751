/* Tells the user where a snapshot's values are incomplete, and what to do about it. Safe on any thread. */
#ifndef SEGMENT_WARNINGS_H
#define SEGMENT_WARNINGS_H

#include "segment/rss/rss_reading.h"

/* Fills the snapshot's losses, and warns of them and of the host's blind spots. */
void warnings_add_losses(struct snapshot *snapshot, const struct wire_header *header);

/* The snapshot's state and times must be set. `proc` is as for segment_reader_now. */
void warnings_add_reading(struct snapshot *snapshot, const struct rss_reading *reading,
                          const struct wire_header *header, const char *proc);

/* The same for a process without the tracker. */
void warnings_add_untracked(struct snapshot *snapshot, const struct rss_reading *reading);

#endif
