/* An account is all that a block is charged to (struct wire_key). One small id stands for the whole combination, so the
 * map and the counters need no more room when a set is switched on. Any thread that is busy, with a published segment;
 * only an account that is new takes a lock. */
#ifndef TRACKER_HEAP_ACCOUNTS_H
#define TRACKER_HEAP_ACCOUNTS_H

#include "wire/layout.h"

#include <stdbool.h>

enum {
    ACCOUNT_NONE,
    ACCOUNT_SAMPLED, /* in the map alone: the block's record is in a table (store.h) */
    ACCOUNT_PAUSED,  /* recorded, so that its free is known, and counted nowhere */
};

/* Without room, a loss is counted and the key loses its stack, then all but its tag, then that too. An estimate or a
 * mapping gets ACCOUNT_NONE instead. */
uint32_t accounts_find(const struct wire_key *key);

bool accounts_has(uint32_t account);
const struct wire_key *accounts_key(uint32_t account);

/* Brings a new segment up to date. */
bool accounts_publish(void);
void accounts_after_fork(void);

#endif
