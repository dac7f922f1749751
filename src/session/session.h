/* The source that the console is attached to, and what has been read from it. A zeroed watch is attached to nothing.
 * One thread at a time. */
#ifndef SESSION_SESSION_H
#define SESSION_SESSION_H

#include "session/baseline.h"
#include "session/leaks.h"
#include "session/replay.h"
#include "session/snapshot_history.h"
#include "session/trends.h"
#include "source/source.h"

struct watch {
    struct source *source;
    struct snapshot latest, spare; /* with their code grafted on, as is every moment that is shown */
    struct history *history;
    struct album album;
    struct leaks leaks;
    int64_t read_at;      /* on the caller's clock */
    struct error problem; /* why the latest reading failed, or "" */
    struct baseline mark;
    char mark_name[sizeof((struct mark *)NULL)->name]; /* if it is one of the program's; else "" */
    struct baseline pace;                              /* a little before the moment that is shown, for rates */

    /* What the view shows during a pause, while reading goes on. The history is NULL at other times. */
    struct snapshot frozen;
    struct history *frozen_history;
    bool in_past; /* `frozen` is from the album or the replay */

    /* A source that had ended when it was opened has a replay in place of an album, and is never paused. */
    bool replays;
    struct replay replay;
    struct player {
        bool playing;
        double speed;
        int64_t time;    /* in the file; the moment that is shown is the one that stands then */
        int64_t tick_at; /* on the caller's clock */
    } player;
};

/* Takes the source, also on failure, which leaves the watch as it was. */
bool watch_attach(struct watch *watch, struct source *source, int64_t now, struct error *error);
void watch_close(struct watch *watch);

/* Reads the present if it can have changed. After a failure the last figures stand. */
void watch_refresh(struct watch *watch, int64_t now);

/* Reads it again in any case, after a change in how functions are named. */
bool watch_rename(struct watch *watch, int64_t now, struct error *error);

/* Shows the moment so many steps later, or earlier if negative. Beyond the newest lies the present. */
bool watch_step(struct watch *watch, int steps, struct error *error);

/* These four need a replay, and count moments as its timeline does. After a failure the last moment is shown. */
size_t watch_position(const struct watch *watch);
bool watch_seek(struct watch *watch, size_t moment, struct error *error);
bool watch_play(struct watch *watch, int64_t now, struct error *error); /* from the last moment, it starts over */
void watch_advance(struct watch *watch, int64_t now);                   /* while it plays */

/* Sets the mark at the moment that is shown, or at one that the program named. */
bool watch_mark(struct watch *watch, const struct mark *named, struct error *error);

bool watch_pause(struct watch *watch, bool paused);
bool watch_is_paused(const struct watch *watch);
bool watch_is_recording(const struct watch *watch);

/* Whether it is a process that still runs; and one that records no stacks yet. */
bool watch_is_live(const struct watch *watch);
bool watch_could_record_stacks(const struct watch *watch);

/* What the view shows. */
const struct snapshot *watch_moment(const struct watch *watch);
const struct history *watch_history(const struct watch *watch);

/* The program's marks, oldest first, less those that came during a pause. Valid until the next refresh. */
const struct mark *watch_marks(const struct watch *watch, size_t *count);

#endif
