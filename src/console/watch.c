#include "console/watch.h"

#include "base/clock.h"
#include "source/kind.h"

#include <stdio.h>
#include <string.h>

/* After a longer silence, such as Ctrl-Z, the ring knows more than the console does. */
#define LONGEST_GAP (3 * SECOND)

#define STALE_AGE (5 * SECOND)

/* Rates are taken over at least this long. */
#define PACE_TIME (4 * SECOND)

/* The album takes a moment a second, or more of a short life. */
enum { STEPS_OF_A_SHORT_LIFE = 64 };

static bool out_of_memory(struct error *error)
{
    return error_set(error, "out of memory for the history of the figures");
}

static bool is_resident(enum group_id group, const struct row *row)
{
    if (group == GROUP_DEFAULT || group == GROUP_SUMMARY)
        return row->kind == ROW_RESIDENT || row->kind == ROW_TOTAL;
    if (group == GROUP_PLATFORM)
        return strncmp(row->name, "External", strlen("External")) != 0;
    return group == GROUP_OVERHEAD || group >= GROUP_FIRST_PLATFORM_SET;
}

/* While nobody measures, a past moment repeats the last resident figures, which would draw a leak as a flat Total. */
static void forget_stale_figures(struct snapshot *moment)
{
    if (figure_subtract(moment->time, moment->measured) <= STALE_AGE)
        return;
    for (enum group_id id = 0; id < GROUP_COUNT; id++)
        for (size_t i = 0; i < moment->groups[id].count; i++)
            if (is_resident(id, &moment->groups[id].rows[i]))
                moment->groups[id].rows[i].bytes = UNAVAILABLE;
}

/* Grafts the moment, and spoils a past one for showing. */
static bool remember(struct watch *watch, struct snapshot *moment, struct error *error)
{
    const int64_t life = figure_subtract(watch->latest.time, watch->latest.started);
    const int64_t gap = life / STEPS_OF_A_SHORT_LIFE < SECOND ? life / STEPS_OF_A_SHORT_LIFE : SECOND;
    if (!album_add(&watch->album, moment, gap) || !origin_graft(moment))
        return out_of_memory(error);
    if (moment != &watch->latest)
        forget_stale_figures(moment);
    return (history_add(watch->history, moment) && leaks_add(&watch->leaks, moment)) || out_of_memory(error);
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

/* Stops at the present, so that a busy program cannot keep it reading. */
static bool read_past(struct watch *watch, struct error *error)
{
    enum read_result result;
    while ((result = source_next_past(watch->source, &watch->spare, error)) == READ_OK &&
           watch->spare.time <= watch->latest.time)
        if (!remember(watch, &watch->spare, error))
            return false;
    return result != READ_FAILED;
}

static bool read_present(struct watch *watch, int64_t now, bool first, struct error *error)
{
    if (!source_now(watch->source, &watch->spare, error))
        return false;
    const struct snapshot previous = watch->latest;
    watch->latest = watch->spare;
    watch->spare = previous;

    const bool new_image = first || watch->latest.started != previous.started;
    if (new_image)
        baseline_clear(&watch->mark);
    /* A past that cannot be read is worth a warning, and no reason to withhold the present. */
    if (!(new_image || now - watch->read_at > LONGEST_GAP) || read_past(watch, &watch->problem))
        watch->problem.text[0] = '\0';
    watch->read_at = now;
    const bool remembered = remember(watch, &watch->latest, error);
    if (!watch_is_paused(watch))
        set_pace(watch);
    return remembered;
}

bool watch_attach(struct watch *watch, struct source *source, int64_t now, struct error *error)
{
    struct watch fresh = {.source = source, .history = history_new()};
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
    leaks_clear(&watch->leaks);
    baseline_clear(&watch->mark);
    baseline_clear(&watch->pace);
    *watch = (struct watch){0};
}

void watch_refresh(struct watch *watch, int64_t now)
{
    if (watch->source && !watch_is_recording(watch) &&
        (watch->latest.state == PROCESS_LIVE || source_is_live(watch->source)))
        read_present(watch, now, false, &watch->problem);
}

/* A recording can give its whole past under the new names. */
static bool replay(struct watch *watch, int64_t now, struct error *error)
{
    struct watch fresh = {0};
    struct source *source = source_duplicate(watch->source, error);
    if (!source || !watch_attach(&fresh, source, now, error))
        return false;
    fresh.mark = watch->mark;
    watch->mark = (struct baseline){0};
    snprintf(fresh.mark_name, sizeof fresh.mark_name, "%s", watch->mark_name);
    watch_close(watch);
    *watch = fresh;
    return true;
}

bool watch_rename(struct watch *watch, int64_t now, struct error *error)
{
    watch_pause(watch, false);
    baseline_forget_code(&watch->mark);
    return watch_is_recording(watch) ? replay(watch, now, error) : read_present(watch, now, false, error);
}

bool watch_step(struct watch *watch, int steps, struct error *error)
{
    const struct album *album = &watch->album;
    const int64_t shown = watch_moment(watch)->time;
    const int64_t wanted =
        (int64_t)(steps < 0 ? album_before(album, shown) : album_before(album, shown + 1) - 1) + steps;
    if (steps < 0 && album_before(album, shown) == 0)
        return error_set(error, "this is the oldest moment that is known");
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
    enum read_result result;
    do
        result = source_next_past(source, moment, error);
    while (result == READ_OK && moment->time < mark->time);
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
    return watch_is_paused(watch) ? &watch->frozen : &watch->latest;
}

const struct history *watch_history(const struct watch *watch)
{
    return watch_is_paused(watch) ? watch->frozen_history : watch->history;
}

const struct mark *watch_marks(const struct watch *watch, size_t *count)
{
    const struct mark *marks = source_marks(watch->source, count);
    while (watch_is_paused(watch) && *count > 0 && marks[*count - 1].time > history_end(watch->frozen_history))
        --*count;
    return marks;
}
