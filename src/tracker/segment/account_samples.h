/* Writes every account's values to the ACCOUNT_RING, so that a past sample has its code and its sets. One thread at a
 * time, which is busy, with the tracker on. */
#ifndef TRACKER_SEGMENT_ACCOUNT_SAMPLES_H
#define TRACKER_SEGMENT_ACCOUNT_SAMPLES_H

#include <stdbool.h>
#include <stdint.h>

/* Where many accounts change, they come less often than the samples, so that the ring still spans a long time. */
bool account_samples_are_due(int64_t now);

void account_samples_write(int64_t time);

/* The last values again, for a later time. */
void account_samples_repeat(int64_t time);

void account_samples_after_fork(void);

#endif
