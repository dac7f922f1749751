#include "session/snapshot_history.h"

#include "base/clock.h"

#include <math.h>
#include <string.h>

/* Only the oldest and the newest of such snapshots stay, so most copies would be made for nothing. */
enum { LARGE_SNAPSHOT = SNAPSHOT_HISTORY_BYTES / 2 };
#define LARGE_SNAPSHOT_GAP (5 * SECOND)

/* With names of a usual length. */
static size_t size_of(const struct snapshot *snapshot)
{
    enum { USUAL_NAME = 64 };
    size_t size =
        snapshot->function_usage_capacity * sizeof(struct function_usage) + snapshot->function_usage_count * USUAL_NAME;
    for (const struct group *group = snapshot->groups; group < snapshot->groups + GROUP_COUNT; group++)
        size += group->capacity * sizeof(struct row) + group->count * USUAL_NAME;
    return size + tables_size(&snapshot->tables);
}

static bool is_overfull(const struct snapshot_history *past)
{
    size_t size = 0;
    for (size_t i = 0; i < past->count; i++)
        size += size_of(&past->snapshots[i]);
    return past->count > SNAPSHOT_HISTORY_LENGTH || (past->count > 2 && size > SNAPSHOT_HISTORY_BYTES);
}

/* Drops the snapshot that leaves the smallest gap for its age. */
static void thin(struct snapshot_history *past)
{
    struct snapshot *snapshots = past->snapshots;
    size_t victim = 1;
    double least = INFINITY;
    for (size_t i = 1; i + 1 < past->count; i++) {
        const double age = (double)(snapshots[past->count - 1].time - snapshots[i].time);
        const double loss = (double)(snapshots[i + 1].time - snapshots[i - 1].time) / pow(age, 0.75);
        if (loss < least) {
            least = loss;
            victim = i;
        }
    }
    snapshot_free(&snapshots[victim]);
    memmove(&snapshots[victim], &snapshots[victim + 1], (--past->count - victim) * sizeof *snapshots);
    snapshots[past->count] = (struct snapshot){0};
}

void snapshot_history_add(struct snapshot_history *past, const struct snapshot *snapshot, int64_t least_gap)
{
    if (past->count > 0 && past->snapshots->started != snapshot->started)
        snapshot_history_clear(past);
    if (snapshot->time < 0)
        return;
    const int64_t gap = past->count > 0 ? snapshot->time - past->snapshots[past->count - 1].time : INT64_MAX;
    if (gap <= 0 || gap < least_gap || (size_of(snapshot) > LARGE_SNAPSHOT && gap < LARGE_SNAPSHOT_GAP))
        return;

    struct snapshot lighter = *snapshot;
    lighter.site_usage_count = 0;
    snapshot_copy(&past->snapshots[past->count++], &lighter);
    while (is_overfull(past))
        thin(past);
}

void snapshot_history_clear(struct snapshot_history *past)
{
    while (past->count > 0)
        snapshot_free(&past->snapshots[--past->count]);
}

size_t snapshot_history_before(const struct snapshot_history *past, int64_t time)
{
    size_t count = 0;
    while (count < past->count && past->snapshots[count].time < time)
        count++;
    return count;
}
