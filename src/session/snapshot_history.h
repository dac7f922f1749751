/* Whole snapshots of the past to step through, in bounded memory: the older they are, the further apart. A zeroed
 * history is empty. One thread at a time. */
#ifndef SESSION_SNAPSHOT_HISTORY_H
#define SESSION_SNAPSHOT_HISTORY_H

#include "snapshot/snapshot.h"

enum { SNAPSHOT_HISTORY_LENGTH = 48, SNAPSHOT_HISTORY_BYTES = 8 << 20 };

struct snapshot_history {
    struct snapshot snapshots[SNAPSHOT_HISTORY_LENGTH + 1]; /* oldest first, without their site usages */
    size_t count;
};

/* Keeps a copy, unless the newest is less than `least_gap` older, or a few seconds for a large snapshot. A snapshot of
 * another program image begins the history anew. The oldest and the newest always stay, whatever their size. */
void snapshot_history_add(struct snapshot_history *past, const struct snapshot *snapshot, int64_t least_gap);
void snapshot_history_clear(struct snapshot_history *past);

/* How many of its snapshots are older than that time. */
size_t snapshot_history_before(const struct snapshot_history *past, int64_t time);

#endif
