/* What the tracker could not count, for readers to warn of. Any thread, any time, also in a signal handler. */
#ifndef TRACKER_SEGMENT_LOSSES_H
#define TRACKER_SEGMENT_LOSSES_H

#include "wire/layout.h"

__attribute__((cold)) void losses_count(enum wire_loss loss);
void losses_add_blind_spot(enum wire_blind_spot spot);

/* Brings a new segment up to date, and keeps it so. */
void losses_publish(void);
void losses_clear(void);
void losses_after_fork(void);

#endif
