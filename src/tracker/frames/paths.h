/* The places in the trees of scopes, and the chains of origins behind commands (wire/timing.h). Ids are dense and last
 * for ever. Any thread that is busy, with the tracker on; only a path that is new takes a lock. */
#ifndef TRACKER_FRAMES_PATHS_H
#define TRACKER_FRAMES_PATHS_H

#include "wire/timing.h"

/* 0 where there is no room. */
uint32_t paths_find(const struct wire_path *key);

bool paths_has(uint32_t path);

/* The origin that a command of that stat is filed under. A task that queues itself, or two threads that queue for each
 * other, would otherwise make a longer chain and a new path each time round. */
struct wire_origin paths_bound_origin(uint32_t stat, struct wire_origin origin);

/* Brings a new segment up to date. */
bool paths_publish(void);
void paths_after_fork(void);

#endif
