/* The source that the console is attached to, and what has been read from it. A zeroed session is attached to nothing.
 * One thread at a time, which must not move it. */
#ifndef SESSION_SESSION_H
#define SESSION_SESSION_H

#include "base/clock.h"
#include "session/baseline.h"
#include "session/leaks.h"
#include "session/player.h"
#include "session/replay.h"
#include "session/seek_target.h"
#include "session/snapshot_history.h"
#include "session/trends.h"
#include "source/source.h"

/* Rates are taken over at least this long. */
#define SESSION_PACE_TIME (4 * SECOND)

struct session {
    struct source *source;
    struct snapshot latest, spare; /* as the source gave them */
    struct overlay latest_overlay;
    struct trends *trends;
    struct snapshot_history past;
    struct leaks leaks;
    bool unnamed;         /* `latest` lacks its functions, whose symbols were still being loaded */
    int64_t read_at;      /* on the caller's clock */
    struct error problem; /* why the latest reading failed, or "" */
    struct baseline mark;
    char mark_name[sizeof((struct mark *)NULL)->name]; /* if it is one of the program's; else "" */
    struct baseline pace;                              /* a little before the snapshot that is shown, for rates */

    /* What the view shows during a pause, while reading goes on. The trends are NULL at other times. */
    struct snapshot frozen;
    struct overlay frozen_overlay;
    struct trends *frozen_trends;
    bool in_past; /* `frozen` is the peak, or from the snapshot history or the replay */

    /* A source that had ended when it was opened has a replay in place of a snapshot history, and is never paused. */
    bool replays;
    struct replay replay;
    struct player player;
};

/* Takes the source, also on failure, which leaves the session as it was. */
bool session_attach(struct session *session, struct source *source, int64_t now, struct error *error);
void session_close(struct session *session);

/* Reads the present if it can have changed. After a failure the last snapshot stays, as it does while the symbols of
 * new code are being loaded. */
void session_refresh(struct session *session, int64_t now);

/* Takes in the work of background jobs, and returns whether one has ended. A refresh may then have more to show. */
bool session_poll(struct session *session);

/* The background job that the user waits for, and what it does; or NULL. */
const struct job *session_job(const struct session *session, const char **activity);

/* Reads the present in any case, after a change in how functions are named. */
bool session_rename(struct session *session, int64_t now, struct error *error);

/* moments.c: which moment is shown */

/* The peak keeps the trends and the marks of the whole run. */
bool session_go_to(struct session *session, struct seek_target target, struct error *error);

/* Shows the moment so many steps later, or earlier if negative. Beyond the newest lies the present. */
bool session_step(struct session *session, int steps, struct error *error);

/* Sets the mark at the moment that is shown, or at one that the program named. */
bool session_mark(struct session *session, const struct mark *named, struct error *error);

/* False for pausing a replay. */
bool session_pause(struct session *session, bool paused);

/* Chooses what the rates of the moment shown are taken from. */
void session_set_pace(struct session *session);

/* session.c: its state */

bool session_is_paused(const struct session *session);
bool session_is_recording(const struct session *session);

/* Whether it is a process that still runs; and whether that process also records no stacks yet. */
bool session_is_live(const struct session *session);
bool session_could_record_stacks(const struct session *session);

/* Whether the program is known to have ended. */
bool session_has_ended(const struct session *session);

/* False during a pause and in the past. */
bool session_shows_latest(const struct session *session);
bool session_shows_peak(const struct session *session);

/* The snapshot for frames, assets and budgets. The peak is an instant of memory alone, so they then keep to the latest.
 */
const struct snapshot *session_run_snapshot(const struct session *session);
bool session_runs_to_latest(const struct session *session);

/* What the view shows, with its rows for libraries and functions. */
const struct snapshot *session_snapshot(const struct session *session);
const struct trends *session_trends(const struct session *session);

/* The program's marks, oldest first, less those that came during a pause. Valid until the next refresh. */
const struct mark *session_marks(const struct session *session, size_t *count);

#endif
