/* The host's side of the ring (wire/ring.h). One writer at a time: history.c sees to that. */
#ifndef TRACKER_RING_H
#define TRACKER_RING_H

#include "wire/ring.h"

/* Overwrites the oldest records as needed. One that cannot be taken counts as a loss. */
void ring_write(struct wire_record record, const void *body);
void ring_after_fork(void);

#endif
