/* The host's side of the rings (wire/ring.h). Each ring has one writer at a time: the module that owns it holds a lock.
 */
#ifndef TRACKER_SEGMENT_RING_H
#define TRACKER_SEGMENT_RING_H

#include "wire/ring.h"

#include <stdbool.h>

/* Overwrites the oldest records as needed. Fails where the record is too large, or the ring cannot grow. */
bool ring_write(enum wire_section_id ring, struct wire_record record, const void *body);
void rings_after_fork(void);

#endif
