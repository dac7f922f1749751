#include "recording/read/stale_rss.h"

#include "base/bounds.h"
#include "base/clock.h"

#define LONGEST_REST (10 * SECOND)

/* The heap's size at a reading was not recorded, but it lies between its sizes in the snapshots around it. */
static int64_t heap_when_measured(const struct old_snapshot *before, const struct old_snapshot *after)
{
    if (before->time == 0 || after->measured >= after->time)
        return after->heap;
    if (after->measured <= before->time)
        return before->heap;
    const double part = (double)(after->measured - before->time) / (double)(after->time - before->time);
    return before->heap + (int64_t)(part * (double)(after->heap - before->heap));
}

/* That release rested for seconds between measurements of a large process. Within a rest, only the heap counts. */
static int64_t age_of(const struct old_snapshot *snapshot)
{
    const int64_t age = snapshot->stale ? INT64_MAX : snapshot->time - snapshot->measured;
    return age > LONGEST_REST ? age : smaller(age, 1);
}

void stale_rss_add(struct stale_rss *state, const struct old_snapshot *recorded)
{
    struct old_snapshot snapshot = *recorded;
    snapshot.time = larger(snapshot.time, 0);
    snapshot.heap = bounded(snapshot.heap);
    state->staleness = (struct staleness){0};
    if (snapshot.measured >= 0) {
        if (snapshot.measured != state->last.measured)
            state->heap_when_measured = heap_when_measured(&state->last, &snapshot);
        state->staleness = staleness_of_age(age_of(&snapshot), snapshot.heap - state->heap_when_measured, snapshot.rss);
    }
    state->last = snapshot;
}
