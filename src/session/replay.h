/* Reaches any past moment of a source that no longer changes, with the trends as it stood then. A zeroed replay has no
 * moments. One thread at a time. */
#ifndef SESSION_REPLAY_H
#define SESSION_REPLAY_H

#include "session/seek_index.h"
#include "source/source.h"

/* A trends that holds the moments before `next`. */
struct progress {
    struct trends *trends;
    size_t next;
};

struct replay {
    struct seek_index seek_index; /* its last moment is the source's now, and the others are its past */
    struct progress shown;
    struct progress recent; /* from a little before a jump's end, for the steps back that tend to follow */
    struct source *copy;    /* read in place of a source that cannot seek */
    size_t next;            /* the moment that the one being read gives next */
    struct snapshot spare;
};

/* Reads one past moment, ungrafted. */
bool replay_read(struct replay *replay, struct source *source, size_t number, struct snapshot *moment,
                 struct error *error);

/* The same, grafted, and shown.trends then ends with it. After a failure there may be no such trends. */
bool replay_show(struct replay *replay, struct source *source, size_t number, struct snapshot *moment,
                 struct error *error);

void replay_free(struct replay *replay);

#endif
