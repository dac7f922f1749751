/* An account is all that a block is charged to: a tag, and a name in each tag set. One small id stands for the whole
 * combination, so the map and the counters need no more room when a set is switched on. Any thread; only an account
 * that is new takes a lock. Everything here needs a published segment. */
#ifndef TRACKER_ACCOUNTS_H
#define TRACKER_ACCOUNTS_H

#include "wire/layout.h"

#include <stdbool.h>

/* These never fail: without room, the names and then the tag become (other). `context` has passed context_for_sets. */
uint32_t accounts_for_heap(uint64_t context);
uint32_t accounts_for_external(uint32_t tag);

/* For blocks that are recorded, so that their frees are known, and counted nowhere. */
enum { ACCOUNT_PAUSED = 1 };

bool accounts_has(uint32_t account);

/* The tag and names, as the segment has them. */
struct wire_account accounts_describe(uint32_t account, bool *external);

/* Brings a new segment up to date. */
bool accounts_publish(void);
void accounts_after_fork(void);

#endif
