#include "session/seek_index.h"

#include "base/mem.h"
#include "snapshot/row_values.h"

static size_t length_of(const struct stage *stage)
{
    return stage->history ? stage->last - stage->first + 1 : 0;
}

/* The stage that has just ended takes the place of the shortest. */
bool timeline_finish(struct timeline *timeline, const struct history *history)
{
    struct stage *shortest = timeline->stages;
    for (struct stage *stage = shortest; stage < timeline->stages + TIMELINE_STAGES; stage++)
        if (length_of(stage) < length_of(shortest))
            shortest = stage;
    const size_t first = timeline->stage_first;
    timeline->stage_first = timeline->count;
    if (timeline->count - first <= length_of(shortest))
        return true;
    history_free(shortest->history);
    *shortest = (struct stage){timeline->image, first, timeline->count - 1, history_copy(history)};
    return shortest->history != NULL;
}

bool timeline_add(struct timeline *timeline, const struct snapshot *moment, const struct history *history)
{
    const size_t count = timeline->count;
    if (!MEM_RESERVE(timeline->times, timeline->capacity, count + 1) ||
        (history_would_coarsen(history, moment) && !timeline_finish(timeline, history)))
        return false;
    if (moment->started != timeline->started)
        timeline->image = count;
    timeline->started = moment->started;
    timeline->times[timeline->count++] = figure_max(moment->time, count > 0 ? timeline->times[count - 1] : 0);
    return true;
}

void timeline_free(struct timeline *timeline)
{
    for (size_t i = 0; i < TIMELINE_STAGES; i++)
        history_free(timeline->stages[i].history);
    mem_free(timeline->times);
    *timeline = (struct timeline){0};
}

size_t timeline_before(const struct timeline *timeline, int64_t time)
{
    size_t low = 0, high = timeline->count;
    while (low < high) {
        const size_t middle = low + (high - low) / 2;
        if (timeline->times[middle] < time)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

size_t timeline_at(const struct timeline *timeline, int64_t time)
{
    const size_t until = time == INT64_MAX ? timeline->count : timeline_before(timeline, time + 1);
    return until > 0 ? until - 1 : 0;
}

/* An earlier stage of the same image serves as well, only from further back. A later one has too wide slots. */
struct resumption timeline_plan(const struct timeline *timeline, size_t wanted)
{
    struct resumption best = {0};
    for (const struct stage *stage = timeline->stages; stage < timeline->stages + TIMELINE_STAGES; stage++) {
        if (!stage->history || stage->image > wanted)
            continue;
        const size_t before = timeline_before(timeline, history_fork_time(stage->history, timeline->times[wanted]));
        struct resumption plan = {.first = stage->image};
        if (stage->first <= wanted && before > stage->image && before <= wanted && before <= stage->last)
            plan = (struct resumption){.first = before - 1, .from = stage->history};
        if (plan.first > best.first)
            best = plan;
    }
    return best;
}

struct history *timeline_resume(const struct timeline *timeline, struct resumption plan)
{
    return plan.from ? history_cut(plan.from, timeline->times[plan.first]) : history_new();
}
