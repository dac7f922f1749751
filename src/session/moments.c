/* Which moment a session shows, and which it compares with. */
#include "session/session.h"

#include "base/bounds.h"

#include <stdio.h>

/* With nothing to compare with, rates are taken since the start. */
void session_set_pace(struct session *session)
{
    const size_t older =
        snapshot_history_before(&session->past, value_subtract(session_snapshot(session)->time, SESSION_PACE_TIME));
    if (older == 0)
        baseline_clear(&session->pace);
    else if (!session->pace.set || session->pace.snapshot.time != session->past.snapshots[older - 1].time)
        baseline_set_for_rates(&session->pace, &session->past.snapshots[older - 1]);
}

static void freeze(struct session *session, const struct snapshot *snapshot)
{
    snapshot_copy(&session->frozen, snapshot);
    overlay_show(&session->frozen_overlay, &session->frozen);
}

/* A live process goes on being read meanwhile. */
static void show_past(struct session *session, const struct snapshot *snapshot)
{
    if (!session->replays && !session_is_paused(session))
        session_pause(session, true);
    freeze(session, snapshot);
    session->in_past = true;
    session_set_pace(session);
}

static bool no_older_moment(struct error *error)
{
    return error_set(error, "this is the oldest moment that is known");
}

static bool step_replay(struct session *session, int steps, struct error *error)
{
    size_t position = session_position(session);
    session->player.playing = false;
    /* The peak lies between two of the replay's snapshots. */
    position +=
        steps < 0 && session_shows_peak(session) && session->replay.seek_index.times[position] < session->frozen.time;
    if (steps < 0 && position == 0)
        return no_older_moment(error);
    return session_seek(session, (size_t)larger((int64_t)position + steps, 0), error);
}

bool session_step(struct session *session, int steps, struct error *error)
{
    if (session->replays)
        return step_replay(session, steps, error);
    const struct snapshot_history *past = &session->past;
    const int64_t shown = session_snapshot(session)->time;
    const int64_t wanted =
        (int64_t)(steps < 0 ? snapshot_history_before(past, shown) : snapshot_history_before(past, shown + 1) - 1) +
        steps;
    if (steps < 0 && snapshot_history_before(past, shown) == 0)
        return no_older_moment(error);
    if (steps >= 0 && wanted >= (int64_t)snapshot_history_before(past, session->latest.time))
        return session_pause(session, false);
    show_past(session, &past->snapshots[larger(wanted, 0)]);
    return true;
}

/* The first past snapshot that is no older than the time, or else the last snapshot. The snapshot history may have
 * dropped it, so the past is read anew. */
static bool read_at(const struct session *session, int64_t time, struct snapshot *snapshot, struct error *error)
{
    struct source *source = source_duplicate(session->source, error);
    if (!source)
        return false;
    const struct seek_index *seek_index = &session->replay.seek_index;
    const size_t earlier = seek_index_before(seek_index, time);
    enum read_result result = READ_FAILED;
    if (!source_can_seek(source) || source_seek(source, earlier < seek_index->count ? earlier : 0, error)) {
        do
            result = source_next_past(source, snapshot, error);
        while (result == READ_OK && snapshot->time < time);
    }
    const bool done = result == READ_OK || (result == READ_END && source_now(source, snapshot, error));
    source_close(source);
    return done;
}

static bool go_to_time(struct session *session, int64_t time, struct error *error)
{
    if (session->replays)
        return session_seek(session, seek_index_before(&session->replay.seek_index, time), error);
    struct snapshot then = {0};
    const bool is_past = time < session->latest.time, done = !is_past || read_at(session, time, &then, error);
    if (done && is_past && then.time < session->latest.time)
        show_past(session, &then);
    else if (done)
        session_pause(session, false);
    snapshot_free(&then);
    return done;
}

static bool go_to_peak(struct session *session, struct error *error)
{
    session_finish_seek(session);
    struct snapshot peak = {0};
    const enum read_result result = source_peak(session->source, &peak, error);
    if (result == READ_END)
        error_set(error, "this target has no figures of the heap, and so no peak");
    if (result == READ_OK && session->replays)
        player_hold(session, peak.time);
    else if (result == READ_OK)
        session_pause(session, false);
    if (result == READ_OK)
        show_past(session, &peak);
    snapshot_free(&peak);
    return result == READ_OK;
}

bool session_go_to(struct session *session, struct seek_target target, struct error *error)
{
    return target.is_peak ? go_to_peak(session, error) : go_to_time(session, target.time, error);
}

/* The host takes a sample at each mark. */
static bool read_at_mark(const struct session *session, const struct mark *mark, struct snapshot *snapshot,
                         struct error *error)
{
    if (!read_at(session, mark->time, snapshot, error))
        return false;
    if (snapshot->time != mark->time || snapshot->started != session->latest.started)
        return error_set(error, "the figures at '%s' are no longer known; 'llmtop record' keeps them all", mark->name);
    return true;
}

bool session_mark(struct session *session, const struct mark *named, struct error *error)
{
    session_finish_seek(session);
    struct snapshot then = {0};
    struct overlay overlay = {0};
    const bool done = !named || read_at_mark(session, named, &then, error);
    if (done) {
        baseline_set(&session->mark, named ? overlay_show(&overlay, &then) : session_snapshot(session));
        snprintf(session->mark_name, sizeof session->mark_name, "%s", named ? named->name : "");
    }
    overlay_free(&overlay);
    snapshot_free(&then);
    return done;
}

bool session_pause(struct session *session, bool paused)
{
    if (session->replays) {
        session_seek_end(session);
        return !paused;
    }
    trends_free(session->frozen_trends);
    session->frozen_trends = NULL;
    session->in_past = false;
    if (paused) {
        freeze(session, &session->latest);
        session->frozen_trends = trends_copy(session->trends);
    }
    session_set_pace(session);
    return true;
}
