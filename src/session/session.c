#include "session/session.h"

#include "base/bounds.h"
#include "base/clock.h"
#include "source/source_demands.h"
#include "source/source_loading.h"

#include <stdio.h>

/* After a longer silence, such as Ctrl-Z, the ring knows more than the console does. */
#define LONGEST_GAP (3 * SECOND)

/* The snapshot history takes one snapshot a second, or more in a short life. */
enum { STEPS_OF_A_SHORT_LIFE = 64 };

static void remember(struct session *session, const struct snapshot *snapshot)
{
    const int64_t life = value_subtract(session->latest.time, session->latest.started);
    if (session->replays)
        seek_index_add(&session->replay.seek_index, snapshot, session->trends);
    else
        snapshot_history_add(&session->past, snapshot, smaller(life / STEPS_OF_A_SHORT_LIFE, SECOND));
    const struct snapshot *view = overlay_show(&session->latest_overlay, snapshot);
    trends_add(session->trends, view);
    if (snapshot == &session->latest)
        leaks_add(&session->leaks, view);
    else
        leaks_add_past(&session->leaks, view);
}

/* With nothing to compare with, rates are taken since the start. */
static void set_pace(struct session *session)
{
    const size_t older =
        snapshot_history_before(&session->past, value_subtract(session_snapshot(session)->time, SESSION_PACE_TIME));
    if (older == 0)
        baseline_clear(&session->pace);
    else if (!session->pace.set || session->pace.snapshot.time != session->past.snapshots[older - 1].time)
        baseline_set_for_rates(&session->pace, &session->past.snapshots[older - 1]);
}

/* Stops at the present, so that a busy program cannot keep it reading. */
static bool read_past(struct session *session, struct error *error)
{
    enum read_result result;
    while ((result = source_next_past(session->source, &session->spare, error)) == READ_OK &&
           (session_is_recording(session) || session->spare.time <= session->latest.time))
        remember(session, &session->spare);
    return result != READ_FAILED;
}

static bool can_change(const struct session *session)
{
    return !session_is_recording(session) && (session->latest.state == PROCESS_LIVE || source_is_live(session->source));
}

/* After a failure `latest` is as it was. After success its overlay has yet to be laid over it. */
static bool read_latest(struct session *session, struct error *error)
{
    if (!source_now(session->source, &session->spare, error))
        return false;
    const struct snapshot previous = session->latest;
    session->latest = session->spare;
    session->spare = previous;
    return true;
}

static bool read_present(struct session *session, int64_t now, bool first, struct error *error)
{
    const int64_t previous_image = session->latest.started;
    source_enable_thread_rules(session->source);
    if (!read_latest(session, error))
        return false;

    const bool new_image = first || session->latest.started != previous_image;
    if (first)
        session->replays = !can_change(session);
    if (new_image)
        baseline_clear(&session->mark);
    /* A past that cannot be read is worth a warning, and no reason to withhold the present. */
    if (!(new_image || now - session->read_at > LONGEST_GAP) || read_past(session, &session->problem))
        session->problem.text[0] = '\0';
    session->read_at = now;
    remember(session, &session->latest);
    if (session->replays) {
        session_seek_end(session);
        seek_index_finish(&session->replay.seek_index, session->trends);
    } else if (!session_is_paused(session)) {
        set_pace(session);
    }
    return true;
}

static void set_unnamed(struct session *session, bool unnamed)
{
    session->unnamed = unnamed;
    source_postpone_names(session->source, unnamed);
}

static bool attach(struct session *session, struct source *source, bool unnamed, int64_t now, struct error *error)
{
    struct session fresh = {.source = source, .trends = trends_new(), .player.speed = 1};
    set_unnamed(&fresh, unnamed);
    source_find_ruled_peaks(source);
    if (!read_present(&fresh, now, true, error)) {
        session_close(&fresh);
        return false;
    }
    session_close(session);
    *session = fresh;
    return true;
}

bool session_attach(struct session *session, struct source *source, int64_t now, struct error *error)
{
    return attach(session, source, !source_load_functions(source), now, error);
}

void session_close(struct session *session)
{
    player_free(&session->player);
    source_close(session->source);
    snapshot_free(&session->latest);
    snapshot_free(&session->spare);
    snapshot_free(&session->frozen);
    overlay_free(&session->latest_overlay);
    overlay_free(&session->frozen_overlay);
    trends_free(session->trends);
    trends_free(session->frozen_trends);
    snapshot_history_clear(&session->past);
    replay_free(&session->replay);
    leaks_clear(&session->leaks);
    baseline_clear(&session->mark);
    baseline_clear(&session->pace);
    *session = (struct session){0};
}

/* Event logs go on after a program has ended. They change its tables and warnings, and add nothing to its trends. */
static void follow_logs(struct session *session, int64_t now)
{
    if (!read_latest(session, &session->problem))
        return;
    overlay_show(&session->latest_overlay, &session->latest);
    session->read_at = now;
}

/* A replay can give its whole past under the new names. */
static bool reopen(struct session *session, int64_t now, struct error *error)
{
    struct session fresh = {0};
    struct source *source = source_duplicate(session->source, error);
    if (!source || !attach(&fresh, source, false, now, error))
        return false;
    fresh.mark = session->mark;
    session->mark = (struct baseline){0};
    snprintf(fresh.mark_name, sizeof fresh.mark_name, "%s", session->mark_name);
    fresh.player.speed = session->player.speed;
    const size_t position = session_position(session);
    session_close(session);
    *session = fresh;
    return session_seek(session, position, error);
}

bool session_rename(struct session *session, int64_t now, struct error *error)
{
    session_finish_seek(session);
    baseline_forget_code(&session->mark);
    if (session->replays)
        return reopen(session, now, error);
    session_pause(session, false);
    return read_present(session, now, false, error);
}

/* A new program is shown at once, and gains its functions later. Once it has them, they never vanish. */
static void refresh_present(struct session *session, int64_t now)
{
    const bool loaded = source_load_functions(session->source);
    if (!loaded && !session->unnamed && source_code(session->source)->started == session->latest.started)
        return;
    set_unnamed(session, !loaded);
    read_present(session, now, false, &session->problem);
}

static void name_replay(struct session *session, int64_t now)
{
    if (!source_load_functions(session->source))
        return;
    struct error error;
    set_unnamed(session, false);
    if (!reopen(session, now, &error))
        session->problem = error;
}

void session_refresh(struct session *session, int64_t now)
{
    if (!session->source || session_is_seeking(session))
        return;
    if (!session->replays && (session->unnamed || can_change(session)))
        refresh_present(session, now);
    else if (session->unnamed)
        name_replay(session, now);
    else if (!session->in_past && source_follows_logs(session->source))
        follow_logs(session, now);
}

bool session_poll(struct session *session)
{
    const bool has_sought = session_poll_seek(session);
    return (session->source && !session_is_seeking(session) && source_poll_loading(session->source)) || has_sought;
}

const struct job *session_job(const struct session *session, const char **activity)
{
    static const char *const activities[] = {
        [PRELOAD_FUNCTIONS] = "Loading symbols", [PRELOAD_LINES] = "Loading source lines"};
    *activity = "Seeking";
    if (session_is_seeking(session))
        return &session->player.seek.job;
    const struct job *job = NULL;
    for (enum preload_kind kind = 0; !job && session->source && kind < PRELOAD_KIND_COUNT; kind++) {
        job = source_loading_job(session->source, kind);
        *activity = activities[kind];
    }
    return job;
}

static void freeze(struct session *session, const struct snapshot *snapshot)
{
    snapshot_copy(&session->frozen, snapshot);
    overlay_show(&session->frozen_overlay, &session->frozen);
}

static bool no_older_moment(struct error *error)
{
    return error_set(error, "this is the oldest moment that is known");
}

static bool step_replay(struct session *session, int steps, struct error *error)
{
    const size_t position = session_position(session);
    session->player.playing = false;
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

    if (!session_is_paused(session))
        session_pause(session, true);
    freeze(session, &past->snapshots[larger(wanted, 0)]);
    session->in_past = true;
    set_pace(session);
    return true;
}

/* The host takes a sample at each mark. The snapshot history may have dropped it, so the past is read
 * anew. */
static bool read_at_mark(const struct session *session, const struct mark *mark, struct snapshot *snapshot,
                         struct error *error)
{
    struct source *source = source_duplicate(session->source, error);
    if (!source)
        return false;
    const struct seek_index *seek_index = &session->replay.seek_index;
    const size_t earlier = seek_index_before(seek_index, mark->time);
    enum read_result result = READ_FAILED;
    if (!source_can_seek(source) || source_seek(source, earlier < seek_index->count ? earlier : 0, error)) {
        do
            result = source_next_past(source, snapshot, error);
        while (result == READ_OK && snapshot->time < mark->time);
    }
    if (result == READ_END && session->latest.time == mark->time)
        result = source_now(source, snapshot, error) ? READ_OK : READ_FAILED;
    source_close(source);
    if (result == READ_FAILED)
        return false;
    if (result == READ_END || snapshot->time != mark->time || snapshot->started != session->latest.started)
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
    set_pace(session);
    return true;
}

bool session_is_paused(const struct session *session)
{
    return session->frozen_trends != NULL;
}

bool session_is_recording(const struct session *session)
{
    return !source_is_process(session->source);
}

bool session_is_live(const struct session *session)
{
    return !session_is_recording(session) && session->latest.state == PROCESS_LIVE;
}

bool session_could_record_stacks(const struct session *session)
{
    return session_is_live(session) && !*session->latest.stacks_tag;
}

bool session_shows_latest(const struct session *session)
{
    return !session->in_past && !session_is_paused(session);
}

const struct snapshot *session_snapshot(const struct session *session)
{
    return session_shows_latest(session) ? &session->latest_overlay.view : &session->frozen_overlay.view;
}

const struct trends *session_trends(const struct session *session)
{
    if (session->replays && session->in_past)
        return session_is_seeking(session) ? session->player.seek.earlier_trends : session->replay.shown.trends;
    return session_is_paused(session) ? session->frozen_trends : session->trends;
}

const struct mark *session_marks(const struct session *session, size_t *count)
{
    const struct mark *marks = source_marks(session->source, count);
    while (session_is_paused(session) && *count > 0 && marks[*count - 1].time > trends_end(session->frozen_trends))
        --*count;
    return marks;
}
