/* Moves a session through its replay. Where the source loads in the background, a long seek is a job too, and the view
 * keeps what it showed until that has ended. All but the job is for one thread at a time. */
#ifndef SESSION_PLAYER_H
#define SESSION_PLAYER_H

#include "base/error.h"
#include "base/job.h"
#include "session/baseline.h"
#include "session/overlay.h"

struct session;

/* While its job runs, that has the replay and the source's past and call sites to itself. */
struct seek {
    struct job job;
    size_t position;
    bool is_outdated;              /* the user has moved on, so another seek follows */
    struct trends *earlier_trends; /* of the past snapshot that is still shown; or NULL */

    /* What the job makes. */
    struct snapshot snapshot;
    struct overlay overlay;
    struct baseline pace;
    struct error error;
};

struct player {
    bool playing;
    double speed;
    size_t position; /* of the snapshot that is shown, or is being sought */
    int64_t time;    /* in the file; that snapshot is the latest up to then */
    int64_t tick_at; /* on the caller's clock */
    struct seek seek;
};

/* These need a replay, and count snapshots as its seek index does. After a failure the last snapshot is shown; one that
 * comes after the call has returned is the session's problem. */
size_t session_position(const struct session *session);
bool session_seek(struct session *session, size_t position, struct error *error);
void session_seek_end(struct session *session);
bool session_play(struct session *session, int64_t now, struct error *error); /* from the end, it starts over */
void session_advance(struct session *session, int64_t now);                   /* while it plays */

/* Stops at a time that may lie between two snapshots, for a caller that has its own to show. No seek may be running. */
void player_hold(struct session *session, int64_t time);

bool session_is_seeking(const struct session *session);

/* Takes in a seek's job that has ended, and returns whether there was one. */
bool session_poll_seek(struct session *session);

/* Waits for the seek, if there is one, and shows its result. */
void session_finish_seek(struct session *session);

void player_free(struct player *player);

#endif
