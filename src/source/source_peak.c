#include "source/source_ops.h"

static int64_t heap_of(const struct snapshot *snapshot)
{
    return snapshot_builtin_bytes(snapshot, GROUP_DEFAULT, BUILTIN_HEAP);
}

void source_warn_of_sampled_peak(struct snapshot *snapshot)
{
    snapshot->warning_count -= snapshot->warning_count == SNAPSHOT_MAX_WARNINGS;
    snapshot_warn(snapshot, "this file did not keep the instant of the heap's peak, so this is its highest sample");
}

/* Leaves the latest program's snapshot with the largest heap in `highest`. */
static enum read_result find_highest(struct source *source, struct snapshot *highest, struct error *error)
{
    struct snapshot next = {0};
    enum read_result result = source_now(source, highest, error) ? READ_OK : READ_FAILED;
    const enum process_state state = highest->state;
    while (result == READ_OK && (result = source_next_past(source, &next, error)) == READ_OK)
        if (next.started == highest->started && heap_of(&next) > heap_of(highest))
            snapshot_copy(highest, &next);
    snapshot_free(&next);
    highest->state = state;
    return result == READ_FAILED ? READ_FAILED : heap_of(highest) == UNAVAILABLE ? READ_END : READ_OK;
}

static enum read_result search_past(const struct source *source, struct snapshot *snapshot, struct error *error)
{
    struct source *duplicate = source_duplicate(source, error);
    const enum read_result result = duplicate ? find_highest(duplicate, snapshot, error) : READ_FAILED;
    source_close(duplicate);
    if (result == READ_OK)
        source_warn_of_sampled_peak(snapshot);
    return result;
}

enum read_result source_peak(struct source *source, struct snapshot *snapshot, struct error *error)
{
    source_is_live(source); /* which may find that an untracked process has gained the tracker */
    struct source *current = source_current(source);
    enum read_result result =
        current->ops->read_peak ? current->ops->read_peak(current, &source->raw, error) : READ_END;
    if (result == READ_OK)
        source_finish(source, false, snapshot);
    else if (result == READ_END)
        result = search_past(source, snapshot, error);
    snapshot->is_peak = result == READ_OK;
    return result;
}
