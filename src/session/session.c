#include "session/session.h"

#include "base/clock.h"
#include "source/source_demands.h"
#include "source/source_ops.h"

#include <stdio.h>

/* After a longer silence, such as Ctrl-Z, the ring knows more than the console does. */
#define LONGEST_GAP (3 * SECOND)

/* Rates are taken over at least this long. */
#define PACE_TIME (4 * SECOND)

/* The album takes a moment a second, or more of a short life. */
enum { STEPS_OF_A_SHORT_LIFE = 64 };

static bool out_of_memory(struct error *error)
{
    return error_set(error, "out of memory for the history of the figures");
}

/* Grafts the moment. */
static bool remember(struct watch *watch, struct snapshot *moment, struct error *error)
{
    const int64_t life = figure_subtract(watch->latest.time, watch->latest.started);
    const int64_t gap = life / STEPS_OF_A_SHORT_LIFE < SECOND ? life / STEPS_OF_A_SHORT_LIFE : SECOND;
    const bool noted = watch->replays ? timeline_add(&watch->replay.timeline, moment, watch->history)
                                      : album_add(&watch->album, moment, gap);
    if (!noted || !origin_graft(moment))
        return out_of_memory(error);
    const bool past = moment != &watch->latest;
    return (history_add(watch->history, moment) && (past ? leaks_add_past : leaks_add)(&watch->leaks, moment)) ||
           out_of_memory(error);
}

/* With nothing to compare with, rates are taken since the start. */
static void set_pace(struct watch *watch)
{
    const size_t older = album_before(&watch->album, figure_subtract(watch_moment(watch)->time, PACE_TIME));
    if (older == 0)
        baseline_clear(&watch->pace);
    else if (!watch->pace.set || watch->pace.moment.time != watch->album.moments[older - 1].time)
        baseline_set(&watch->pace, &watch->album.moments[older - 1]);
}

/* The same in a replay, before the moment is read. A ring knows no rates. */
static void set_replay_pace(struct watch *watch, size_t moment)
{
    const struct timeline *timeline = &watch->replay.timeline;
    const size_t older = timeline_before(timeline, timeline->times[moment] - PACE_TIME);
    struct error ignored;
    if (older == 0 || !watch_is_recording(watch) || watch->latest.share_count == 0)
        baseline_clear(&watch->pace);
    else if ((!watch->pace.set || watch->pace.moment.time != timeline->times[older - 1]) &&
             replay_read(&watch->replay, watch->source, older - 1, &watch->spare, &ignored))
        baseline_set(&watch->pace, &watch->spare);
}

/* Once another moment has been read, the source's code may be that of another program image. */
static void show_last_moment(struct watch *watch)
{
    const struct timeline *timeline = &watch->replay.timeline;
    struct error ignored;
    set_replay_pace(watch, timeline->count - 1);
    if (source_can_seek(watch->source))
        source_now_unnamed(watch->source, &watch->spare, &ignored);
    watch->in_past = watch->player.playing = false;
    watch->player.time = timeline->times[timeline->count - 1];
}

/* Stops at the present, so that a busy program cannot keep it reading. */
static bool read_past(struct watch *watch, struct error *error)
{
    enum read_result result;
    while ((result = source_next_past(watch->source, &watch->spare, error)) == READ_OK &&
           (watch_is_recording(watch) || watch->spare.time <= watch->latest.time))
        if (!remember(watch, &watch->spare, error))
            return false;
    return result != READ_FAILED;
}

static bool can_change(const struct watch *watch)
{
    return !watch_is_recording(watch) && (watch->latest.state == PROCESS_LIVE || source_is_live(watch->source));
}

static bool read_present(struct watch *watch, int64_t now, bool first, struct error *error)
{
    if (!source_now(watch->source, &watch->spare, error))
        return false;
    const struct snapshot previous = watch->latest;
    watch->latest = watch->spare;
    watch->spare = previous;

    const bool new_image = first || watch->latest.started != previous.started;
    if (first)
        watch->replays = !can_change(watch);
    if (new_image)
        baseline_clear(&watch->mark);
    /* A past that cannot be read is worth a warning, and no reason to withhold the present. */
    if (!(new_image || now - watch->read_at > LONGEST_GAP) || read_past(watch, &watch->problem))
        watch->problem.text[0] = '\0';
    watch->read_at = now;
    if (!remember(watch, &watch->latest, error))
        return false;
    if (watch->replays) {
        show_last_moment(watch);
        return timeline_finish(&watch->replay.timeline, watch->history) || out_of_memory(error);
    }
    if (!watch_is_paused(watch))
        set_pace(watch);
    return true;
}

bool watch_attach(struct watch *watch, struct source *source, int64_t now, struct error *error)
{
    struct watch fresh = {.source = source, .history = history_new(), .player.speed = 1};
    if (!(fresh.history ? read_present(&fresh, now, true, error) : out_of_memory(error))) {
        watch_close(&fresh);
        return false;
    }
    watch_close(watch);
    *watch = fresh;
    return true;
}

void watch_close(struct watch *watch)
{
    if (watch->source)
        source_close(watch->source);
    snapshot_free(&watch->latest);
    snapshot_free(&watch->spare);
    snapshot_free(&watch->frozen);
    history_free(watch->history);
    history_free(watch->frozen_history);
    album_clear(&watch->album);
    replay_free(&watch->replay);
    leaks_clear(&watch->leaks);
    baseline_clear(&watch->mark);
    baseline_clear(&watch->pace);
    *watch = (struct watch){0};
}

/* Event logs go on after a program has ended. They change its sheets and warnings, and add nothing to its history. */
static void follow_logs(struct watch *watch, int64_t now)
{
    if (!source_now(watch->source, &watch->spare, &watch->problem) || !origin_graft(&watch->spare))
        return;
    const struct snapshot previous = watch->latest;
    watch->latest = watch->spare;
    watch->spare = previous;
    watch->read_at = now;
}

void watch_refresh(struct watch *watch, int64_t now)
{
    if (watch->source && !watch->replays && can_change(watch))
        read_present(watch, now, false, &watch->problem);
    else if (watch->source && !watch->in_past && source_follows_logs(watch->source))
        follow_logs(watch, now);
}

/* A replay can give its whole past under the new names. */
static bool reopen(struct watch *watch, int64_t now, struct error *error)
{
    struct watch fresh = {0};
    struct source *source = source_duplicate(watch->source, error);
    if (!source || !watch_attach(&fresh, source, now, error))
        return false;
    fresh.mark = watch->mark;
    watch->mark = (struct baseline){0};
    snprintf(fresh.mark_name, sizeof fresh.mark_name, "%s", watch->mark_name);
    fresh.player.speed = watch->player.speed;
    const size_t position = watch_position(watch);
    watch_close(watch);
    *watch = fresh;
    return watch_seek(watch, position, error);
}

bool watch_rename(struct watch *watch, int64_t now, struct error *error)
{
    baseline_forget_code(&watch->mark);
    if (watch->replays)
        return reopen(watch, now, error);
    watch_pause(watch, false);
    return read_present(watch, now, false, error);
}

size_t watch_position(const struct watch *watch)
{
    return (watch->in_past ? watch->replay.shown.next : watch->replay.timeline.count) - 1;
}

bool watch_seek(struct watch *watch, size_t moment, struct error *error)
{
    const struct timeline *timeline = &watch->replay.timeline;
    const bool past = moment + 1 < timeline->count;
    if (past)
        set_replay_pace(watch, moment);
    watch->in_past = past && replay_show(&watch->replay, watch->source, moment, &watch->frozen, error);
    if (watch->in_past)
        watch->player.time = timeline->times[moment];
    else
        show_last_moment(watch);
    return watch->in_past == past;
}

bool watch_play(struct watch *watch, int64_t now, struct error *error)
{
    if (watch->replay.timeline.count < 2)
        return error_set(error, "there is nothing to play: only one moment is known");
    if (!watch->in_past && !watch_seek(watch, 0, error))
        return false;
    watch->player.playing = true;
    watch->player.tick_at = now;
    return true;
}

void watch_advance(struct watch *watch, int64_t now)
{
    struct player *player = &watch->player;
    const struct timeline *timeline = &watch->replay.timeline;
    const int64_t end = timeline->times[timeline->count - 1];
    const double run = (double)(now - player->tick_at) * player->speed;
    const int64_t time = run < (double)(end - player->time) ? player->time + (int64_t)run : end;
    const size_t moment = timeline_at(timeline, time);
    player->tick_at = now;
    if (moment == watch_position(watch) || watch_seek(watch, moment, &watch->problem))
        player->time = time;
}

static bool no_older_moment(struct error *error)
{
    return error_set(error, "this is the oldest moment that is known");
}

static bool step_replay(struct watch *watch, int steps, struct error *error)
{
    const size_t position = watch_position(watch);
    watch->player.playing = false;
    if (steps < 0 && position == 0)
        return no_older_moment(error);
    return watch_seek(watch, (size_t)figure_max((int64_t)position + steps, 0), error);
}

bool watch_step(struct watch *watch, int steps, struct error *error)
{
    if (watch->replays)
        return step_replay(watch, steps, error);
    const struct album *album = &watch->album;
    const int64_t shown = watch_moment(watch)->time;
    const int64_t wanted =
        (int64_t)(steps < 0 ? album_before(album, shown) : album_before(album, shown + 1) - 1) + steps;
    if (steps < 0 && album_before(album, shown) == 0)
        return no_older_moment(error);
    if (steps >= 0 && wanted >= (int64_t)album_before(album, watch->latest.time))
        return watch_pause(watch, false);

    if (!(watch_is_paused(watch) || watch_pause(watch, true)) ||
        !snapshot_copy(&watch->frozen, &album->moments[figure_max(wanted, 0)]) || !origin_graft(&watch->frozen)) {
        watch_pause(watch, false);
        return out_of_memory(error);
    }
    watch->in_past = true;
    set_pace(watch);
    return true;
}

/* The host takes a sample at each mark. The album has too few moments to be sure of it, so the past is read anew. */
static bool find_moment(const struct watch *watch, const struct mark *mark, struct snapshot *moment,
                        struct error *error)
{
    struct source *source = source_duplicate(watch->source, error);
    if (!source)
        return false;
    const struct timeline *timeline = &watch->replay.timeline;
    const size_t earlier = timeline_before(timeline, mark->time);
    enum read_result result = READ_FAILED;
    if (!source_can_seek(source) || source_seek(source, earlier < timeline->count ? earlier : 0, error)) {
        do
            result = source_next_past(source, moment, error);
        while (result == READ_OK && moment->time < mark->time);
    }
    if (result == READ_END && watch->latest.time == mark->time)
        result = source_now(source, moment, error) ? READ_OK : READ_FAILED;
    source_close(source);
    if (result == READ_FAILED)
        return false;
    if (result == READ_END || moment->time != mark->time || moment->started != watch->latest.started)
        return error_set(error, "the figures at '%s' are no longer known; 'llmtop record' keeps them all", mark->name);
    return origin_graft(moment) || out_of_memory(error);
}

bool watch_mark(struct watch *watch, const struct mark *named, struct error *error)
{
    struct snapshot then = {0};
    const bool done = (!named || find_moment(watch, named, &then, error)) &&
                      (baseline_set(&watch->mark, named ? &then : watch_moment(watch)) || out_of_memory(error));
    if (done)
        snprintf(watch->mark_name, sizeof watch->mark_name, "%s", named ? named->name : "");
    snapshot_free(&then);
    return done;
}

bool watch_pause(struct watch *watch, bool paused)
{
    if (watch->replays) {
        show_last_moment(watch);
        return !paused;
    }
    history_free(watch->frozen_history);
    watch->frozen_history = NULL;
    watch->in_past = false;
    if (paused && snapshot_copy(&watch->frozen, &watch->latest))
        watch->frozen_history = history_copy(watch->history);
    set_pace(watch);
    return watch_is_paused(watch) == paused;
}

bool watch_is_paused(const struct watch *watch)
{
    return watch->frozen_history != NULL;
}

bool watch_is_recording(const struct watch *watch)
{
    return !watch->source->kind->is_live;
}

bool watch_is_live(const struct watch *watch)
{
    return !watch_is_recording(watch) && watch->latest.state == PROCESS_LIVE;
}

bool watch_could_record_stacks(const struct watch *watch)
{
    return watch_is_live(watch) && !*watch->latest.stacks_tag;
}

const struct snapshot *watch_moment(const struct watch *watch)
{
    return watch->in_past || watch_is_paused(watch) ? &watch->frozen : &watch->latest;
}

const struct history *watch_history(const struct watch *watch)
{
    if (watch->replays && watch->in_past)
        return watch->replay.shown.history;
    return watch_is_paused(watch) ? watch->frozen_history : watch->history;
}

const struct mark *watch_marks(const struct watch *watch, size_t *count)
{
    const struct mark *marks = source_marks(watch->source, count);
    while (watch_is_paused(watch) && *count > 0 && marks[*count - 1].time > history_end(watch->frozen_history))
        --*count;
    return marks;
}
