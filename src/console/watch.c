#include "console/watch.h"

#include "base/clock.h"
#include "source/kind.h"

/* After a longer silence, such as Ctrl-Z, the ring knows more than the console does. */
#define LONGEST_GAP (3 * SECOND)

static bool out_of_memory(struct error *error)
{
    return error_set(error, "out of memory for the history of the figures");
}

/* Stops at the present, so that a busy program cannot keep it reading. */
static bool read_past(struct watch *watch, struct error *error)
{
    enum read_result result;
    while ((result = source_next_past(watch->source, &watch->spare, error)) == READ_OK &&
           watch->spare.time <= watch->latest.time)
        if (!history_add(watch->history, &watch->spare))
            return out_of_memory(error);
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
    return history_add(watch->history, &watch->latest) || out_of_memory(error);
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
    baseline_clear(&watch->mark);
    *watch = (struct watch){0};
}

void watch_refresh(struct watch *watch, int64_t now)
{
    if (watch->source && !watch_is_recording(watch) &&
        (watch->latest.state == PROCESS_LIVE || source_is_live(watch->source)))
        read_present(watch, now, false, &watch->problem);
}

bool watch_pause(struct watch *watch, bool paused)
{
    history_free(watch->frozen_history);
    watch->frozen_history = NULL;
    if (paused && snapshot_copy(&watch->frozen, &watch->latest))
        watch->frozen_history = history_copy(watch->history);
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
    while (watch_is_paused(watch) && *count > 0 && marks[*count - 1].time > watch->frozen.time)
        --*count;
    return marks;
}
