/* Whole moments of the past to step through, in bounded memory: the older they are, the further apart. A zeroed album
 * is empty. One thread at a time. */
#ifndef SESSION_SNAPSHOT_HISTORY_H
#define SESSION_SNAPSHOT_HISTORY_H

#include "snapshot/snapshot.h"

enum { ALBUM_MOMENTS = 48, ALBUM_BYTES = 8 << 20 };

struct album {
    struct snapshot moments[ALBUM_MOMENTS + 1]; /* oldest first, without their charges */
    size_t count;
};

/* Keeps a copy, unless the newest is less than `least_gap` older. A moment of another program image begins the album
 * anew. The oldest and the newest always stay, whatever their size. Fails only when out of memory. */
bool album_add(struct album *album, const struct snapshot *moment, int64_t least_gap);
void album_clear(struct album *album);

/* How many of its moments are older than that time. */
size_t album_before(const struct album *album, int64_t time);

#endif
