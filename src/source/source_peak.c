#include "snapshot/gap.h"
#include "source/range_source.h"
#include "source/source_ops.h"

static int64_t heap_of(const struct snapshot *snapshot)
{
    return snapshot_builtin_bytes(snapshot, GROUP_DEFAULT, BUILTIN_HEAP);
}

static void warn_of_sample(struct snapshot *snapshot, const char *what)
{
    snapshot->warning_count -= snapshot->warning_count == SNAPSHOT_MAX_WARNINGS;
    snapshot_warn(snapshot, "this %s the instant of the heap's peak, so this is its highest sample", what);
}

void source_warn_of_sampled_peak(struct snapshot *snapshot)
{
    warn_of_sample(snapshot, "file did not keep");
}

void source_give_peak_the_end(struct snapshot *peak, const struct snapshot *last)
{
    peak->state = last->state;
    peak->stopped = last->stopped;
    peak->oom_killed = last->oom_killed;
    peak->gaps |= last->gaps;
    peak->omissions = last->omissions;
    for (size_t i = 0; i < last->warning_count; i++)
        if (!snapshot_has_warning(peak, last->warnings[i]))
            snapshot_warn(peak, "%s", last->warnings[i]);
}

/* Leaves the latest program's snapshot with the largest heap in `highest`. */
static enum read_result find_highest(struct source *source, const struct snapshot *last, struct snapshot *highest,
                                     struct error *error)
{
    struct snapshot next = {0};
    enum read_result result;
    snapshot_copy(highest, last);
    while ((result = source_next_past(source, &next, error)) == READ_OK)
        if (next.started == last->started && heap_of(&next) > heap_of(highest))
            snapshot_copy(highest, &next);
    snapshot_free(&next);
    if (source_range(source))
        warn_of_sample(highest, "range lacks");
    else
        source_warn_of_sampled_peak(highest);
    source_give_peak_the_end(highest, last);
    gaps_mark_rows(highest);
    return result == READ_END ? READ_OK : READ_FAILED;
}

static enum read_result search_past(struct source *source, struct snapshot *snapshot, struct error *error)
{
    const struct process_ops *process = source_process(source);
    struct source *duplicate = source_duplicate(source, error);
    if (!duplicate)
        return READ_FAILED;
    struct snapshot last = {0};
    duplicate->postpones_names = source->postpones_names;
    const enum read_result result =
        source_now(duplicate, &last, error) ? find_highest(duplicate, &last, snapshot, error) : READ_FAILED;
    source_close(duplicate);
    snapshot_free(&last);
    if (process && process->read_code) /* so that the source has the tables behind the duplicate's snapshot */
        process->read_code(source_current(source));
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
    if (result == READ_OK && heap_of(snapshot) == UNAVAILABLE)
        result = READ_END;
    snapshot->is_peak = result == READ_OK;
    return result;
}
