#include "session/session.h"

#include "base/bounds.h"
#include "base/clock.h"
#include "source/range_source.h"
#include "source/source_demands.h"
#include "source/source_loading.h"
#include "source/source_scan.h"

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

/* Stops at the present, so that a busy program cannot keep it reading. */
static bool read_past(struct session *session, struct error *error)
{
    enum read_result result;
    while ((result = source_next_past(session->source, &session->spare, error)) == READ_OK &&
           (session_is_recording(session) || session->spare.time <= session->latest.time))
        remember(session, &session->spare);
    return result != READ_FAILED;
}

/* A range keeps the state that its process had at the time. */
static bool follows_process(const struct session *session)
{
    return !session_is_recording(session) && !source_range(session->source);
}

static bool can_change(const struct session *session)
{
    return follows_process(session) && (session->latest.state == PROCESS_LIVE || source_is_live(session->source));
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
        session_set_pace(session);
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
    source_want_past_code(source, PAST_CODE_SPACED);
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
    const bool at_peak = session_shows_peak(session);
    session_close(session);
    *session = fresh;
    return at_peak ? session_go_to(session, SEEK_TO_PEAK, error) : session_seek(session, position, error);
}

bool session_rename(struct session *session, int64_t now, struct error *error)
{
    session_finish_seek(session);
    baseline_forget_code(&session->mark);
    if (session->replays)
        return reopen(session, now, error);
    const bool at_peak = session_shows_peak(session);
    session_pause(session, false);
    return read_present(session, now, false, error) && (!at_peak || session_go_to(session, SEEK_TO_PEAK, error));
}

/* A new program is shown at once, and gains its functions later. Once it has them, they never vanish. */
static void refresh_present(struct session *session, int64_t now)
{
    const bool loaded = source_load_functions(session->source);
    if (!loaded && !session->unnamed && source_code(session->source)->started == session->latest.started)
        return;
    const bool gains_names = loaded && session->unnamed;
    set_unnamed(session, !loaded);
    if (read_present(session, now, false, &session->problem) && gains_names && session->in_past)
        session_go_to(session, (struct seek_target){session->frozen.is_peak, session->frozen.time}, &session->problem);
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
    else if (source_has_downloads(session->source))
        session_rename(session, now, &session->problem);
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
    *activity = "Scanning ('scan cancel' stops it)";
    const struct job *job = session->source ? source_scan_job(session->source) : NULL;
    for (enum preload_kind kind = 0; !job && session->source && kind < PRELOAD_KIND_COUNT; kind++) {
        job = source_loading_job(session->source, kind);
        *activity = activities[kind];
    }
    if (job)
        return job;
    *activity = "Downloading symbols";
    return debuginfod_job();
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
    return follows_process(session) && session->latest.state == PROCESS_LIVE;
}

bool session_has_ended(const struct session *session)
{
    return session->latest.state != PROCESS_LIVE && !session->latest.from_csv && !can_change(session);
}

bool session_could_record_stacks(const struct session *session)
{
    return session_is_live(session) && !*session->latest.stacks_tag;
}

bool session_shows_latest(const struct session *session)
{
    return !session->in_past && !session_is_paused(session);
}

bool session_shows_peak(const struct session *session)
{
    return session->in_past && session->frozen.is_peak;
}

bool session_runs_to_latest(const struct session *session)
{
    return session_shows_latest(session) || session_shows_peak(session);
}

const struct snapshot *session_run_snapshot(const struct session *session)
{
    return session_runs_to_latest(session) ? &session->latest_overlay.view : &session->frozen_overlay.view;
}

const struct snapshot *session_snapshot(const struct session *session)
{
    return session_shows_latest(session) ? &session->latest_overlay.view : &session->frozen_overlay.view;
}

const struct trends *session_trends(const struct session *session)
{
    if (session->replays && session->in_past && !session_shows_peak(session))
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
