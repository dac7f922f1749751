/* An account is everything that a block is charged to: tag, call site, thread, stack and its name in each tag set
 * (struct wire_key). One small id stands for the whole combination, so shadow memory and the counters need no more room
 * when a set is switched on. Any thread that is busy, with a published segment; only a new account takes a lock. */
#ifndef TRACKER_HEAP_ACCOUNTS_H
#define TRACKER_HEAP_ACCOUNTS_H

#include "wire/shadow.h"

/* When the table is full, a loss is counted and the key is made coarser: without its stack, then the tag alone, then no
 * tag. An estimate or a mapping gets ACCOUNT_NONE instead. */
uint32_t accounts_find(const struct wire_key *key);

bool accounts_has(uint32_t account);
const struct wire_key *accounts_key(uint32_t account);

/* Its gauge in code_gauges.h, or 0. */
uint32_t accounts_function(uint32_t account);

/* Brings a new segment up to date. */
bool accounts_publish(void);
void accounts_after_fork(void);

#endif
