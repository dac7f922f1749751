/* Reaches any past snapshot of a source that no longer changes, with the trends as they stood then. A zeroed replay has
 * no snapshots. One thread at a time. */
#ifndef SESSION_REPLAY_H
#define SESSION_REPLAY_H

#include "base/job.h"
#include "session/overlay.h"
#include "session/seek_index.h"
#include "source/source.h"

/* Trends that hold the snapshots before `next`. */
struct replay_trends {
    struct trends *trends;
    size_t next;
};

struct replay {
    struct seek_index seek_index; /* its last snapshot is the source's present, and the others are its past */
    struct replay_trends shown;
    struct replay_trends recent; /* from a little before a jump's end, for the steps back that tend to follow */
    struct source *copy;         /* read in place of a source that cannot seek */
    size_t next;                 /* the snapshot that the source or its copy gives next */
};

bool replay_read(struct replay *replay, struct source *source, size_t number, struct snapshot *snapshot,
                 struct error *error);

/* The same, and lays the overlay over it. shown.trends then ends with it, or may be NULL after a failure. `job` is
 * NULL in the foreground; a cancelled one fails with no error. */
bool replay_show(struct replay *replay, struct source *source, size_t number, struct snapshot *snapshot,
                 struct overlay *overlay, struct job *job, struct error *error);

void replay_free(struct replay *replay);

#endif
