/* The source that the console is attached to, and what has been read from it. A zeroed watch is attached to nothing.
 * One thread at a time. */
#ifndef CONSOLE_WATCH_H
#define CONSOLE_WATCH_H

#include "model/baseline.h"
#include "model/history.h"
#include "source/source.h"

struct watch {
    struct source *source;
    struct snapshot latest, spare;
    struct history *history;
    int64_t read_at;      /* on the caller's clock */
    struct error problem; /* why the latest reading failed, or "" */
    struct baseline mark;

    /* What the view shows during a pause, while reading goes on. The history is NULL at other times. */
    struct snapshot frozen;
    struct history *frozen_history;
};

/* Takes the source, also on failure, which leaves the watch as it was. */
bool watch_attach(struct watch *watch, struct source *source, int64_t now, struct error *error);
void watch_close(struct watch *watch);

/* Reads the present if it can have changed. After a failure the last figures stand. */
void watch_refresh(struct watch *watch, int64_t now);

bool watch_pause(struct watch *watch, bool paused);
bool watch_is_paused(const struct watch *watch);
bool watch_is_recording(const struct watch *watch);

/* What the view shows. */
const struct snapshot *watch_moment(const struct watch *watch);
const struct history *watch_history(const struct watch *watch);

/* The program's marks up to that moment, oldest first. Valid until the next refresh. */
const struct mark *watch_marks(const struct watch *watch, size_t *count);

#endif
