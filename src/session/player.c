#include "session/player.h"

#include "session/session.h"
#include "source/source_loading.h"

/* Comes before the snapshot at `position` is read. A ring has no rates. */
static void read_pace(struct session *session, size_t position, struct baseline *pace, struct snapshot *scratch)
{
    const struct seek_index *seek_index = &session->replay.seek_index;
    const size_t older = seek_index_before(seek_index, seek_index->times[position] - SESSION_PACE_TIME);
    struct error ignored;
    if (older > 0 && session_is_recording(session) && session->latest.function_usage_count > 0 &&
        replay_read(&session->replay, session->source, older - 1, scratch, &ignored))
        baseline_set_for_rates(pace, scratch);
    else
        baseline_clear(pace);
}

static bool read_position(struct job *job, void *context)
{
    struct session *session = context;
    struct seek *seek = &session->player.seek;
    read_pace(session, seek->position, &seek->pace, &seek->snapshot);
    return replay_show(&session->replay, session->source, seek->position, &seek->snapshot, &seek->overlay, job,
                       &seek->error);
}

static void stop_job(struct seek *seek)
{
    job_cancel(&seek->job);
    job_wait(&seek->job);
}

static void forget_earlier_trends(struct seek *seek)
{
    trends_free(seek->earlier_trends);
    seek->earlier_trends = NULL;
}

/* Once another snapshot has been read, the source's code may be that of another program image. */
void session_seek_end(struct session *session)
{
    struct player *player = &session->player;
    const struct seek_index *seek_index = &session->replay.seek_index;
    struct error ignored;
    stop_job(&player->seek);
    forget_earlier_trends(&player->seek);
    player->position = seek_index->count - 1;
    player->time = seek_index->times[player->position];
    read_pace(session, player->position, &session->pace, &session->spare);
    if (source_can_seek(session->source))
        source_now_unnamed(session->source, &session->spare, &ignored);
    session->in_past = player->playing = false;
}

/* The seek gets the memory of what was shown, to fill next time. */
static void show_result(struct session *session)
{
    struct seek *seek = &session->player.seek;
    const struct snapshot snapshot = session->frozen;
    const struct overlay overlay = session->frozen_overlay;
    const struct baseline pace = session->pace;
    session->frozen = seek->snapshot;
    session->frozen_overlay = seek->overlay;
    session->pace = seek->pace;
    seek->snapshot = snapshot;
    seek->overlay = overlay;
    seek->pace = pace;
    forget_earlier_trends(seek);
    session->in_past = true;
}

static bool end_seek(struct session *session, bool succeeded, struct error *error)
{
    if (succeeded) {
        show_result(session);
    } else {
        *error = session->player.seek.error;
        session_seek_end(session);
    }
    return succeeded;
}

static bool start_job(struct session *session)
{
    struct seek *seek = &session->player.seek;
    if (!source_loads_in_background(session->source))
        return false;
    if (session->in_past && !session_shows_peak(session) && !seek->earlier_trends)
        seek->earlier_trends = trends_copy(session->replay.shown.trends);
    return job_start(&seek->job, read_position, session);
}

bool session_seek(struct session *session, size_t position, struct error *error)
{
    struct player *player = &session->player;
    struct seek *seek = &player->seek;
    const size_t last = session->replay.seek_index.count - 1;
    player->position = position < last ? position : last;
    player->time = session->replay.seek_index.times[player->position];
    if (session_is_seeking(session)) {
        seek->is_outdated = true;
        job_cancel(&seek->job);
        return true;
    }
    if (player->position == last) {
        session_seek_end(session);
        return true;
    }
    seek->position = position;
    seek->is_outdated = false;
    if (!start_job(session))
        return end_seek(session, read_position(NULL, session), error);
    return !job_ends_soon(&seek->job) || end_seek(session, job_wait(&seek->job), error);
}

void player_hold(struct session *session, int64_t time)
{
    const struct seek_index *seek_index = &session->replay.seek_index;
    session->player.playing = false;
    session->player.position = seek_index_at(seek_index, time);
    session->player.time = smaller(larger(time, seek_index->times[0]), seek_index->times[seek_index->count - 1]);
}

bool session_is_seeking(const struct session *session)
{
    return job_poll(&session->player.seek.job) != JOB_IDLE;
}

static void take_job(struct session *session)
{
    const bool succeeded = job_wait(&session->player.seek.job);
    if (session->player.seek.is_outdated)
        session_seek(session, session->player.position, &session->problem);
    else
        end_seek(session, succeeded, &session->problem);
}

bool session_poll_seek(struct session *session)
{
    const bool has_ended = job_poll(&session->player.seek.job) == JOB_DONE;
    if (has_ended)
        take_job(session);
    return has_ended;
}

void session_finish_seek(struct session *session)
{
    while (session_is_seeking(session))
        take_job(session);
}

size_t session_position(const struct session *session)
{
    return session->player.position;
}

bool session_play(struct session *session, int64_t now, struct error *error)
{
    const size_t count = session->replay.seek_index.count;
    if (count < 2)
        return error_set(error, "there is nothing to play: only one moment is known");
    const size_t from = session->player.position == count - 1 ? 0 : session->player.position;
    if ((from != session->player.position || session_shows_peak(session)) && !session_seek(session, from, error))
        return false;
    session->player.playing = true;
    session->player.tick_at = now;
    return true;
}

void session_advance(struct session *session, int64_t now)
{
    if (session_is_seeking(session))
        return;
    struct player *player = &session->player;
    const struct seek_index *seek_index = &session->replay.seek_index;
    const int64_t end = seek_index->times[seek_index->count - 1];
    const double run = (double)(now - player->tick_at) * player->speed;
    const int64_t time = run < (double)(end - player->time) ? player->time + (int64_t)run : end;
    const size_t position = seek_index_at(seek_index, time);
    player->tick_at = now;
    if (position == player->position || session_seek(session, position, &session->problem))
        player->time = time;
}

void player_free(struct player *player)
{
    stop_job(&player->seek);
    forget_earlier_trends(&player->seek);
    snapshot_free(&player->seek.snapshot);
    overlay_free(&player->seek.overlay);
    baseline_clear(&player->seek.pace);
}
