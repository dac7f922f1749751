#include "source/source_ops.h"

static int64_t heap_of(const struct snapshot *snapshot)
{
    return snapshot_builtin_bytes(snapshot, GROUP_DEFAULT, BUILTIN_HEAP);
}

/* Leaves the snapshot with the largest heap in `highest`. */
static enum read_result find_highest(struct source *source, struct snapshot *highest, struct error *error)
{
    struct snapshot next = {0};
    enum read_result result = source_now(source, highest, error) ? READ_OK : READ_FAILED;
    const enum process_state state = highest->state;
    while (result == READ_OK && (result = source_next_past(source, &next, error)) == READ_OK)
        if (heap_of(&next) > heap_of(highest))
            snapshot_copy(highest, &next);
    snapshot_free(&next);
    highest->state = state;
    return result == READ_FAILED ? READ_FAILED : heap_of(highest) == UNAVAILABLE ? READ_END : READ_OK;
}

enum read_result source_peak(struct source *source, struct snapshot *snapshot, struct error *error)
{
    struct source *duplicate = source_duplicate(source, error);
    const enum read_result result = duplicate ? find_highest(duplicate, snapshot, error) : READ_FAILED;
    source_close(duplicate);
    snapshot->is_peak = result == READ_OK;
    return result;
}
