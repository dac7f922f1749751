#include "session/seek_index.h"

#include "base/xalloc.h"
#include "snapshot/row_values.h"

static size_t length_of(const struct stage *stage)
{
    return stage->trends ? stage->last - stage->first + 1 : 0;
}

/* The stage that has just ended takes the place of the shortest. */
void seek_index_finish(struct seek_index *seek_index, const struct trends *trends)
{
    struct stage *shortest = seek_index->stages;
    for (struct stage *stage = shortest; stage < seek_index->stages + SEEK_INDEX_STAGES; stage++)
        if (length_of(stage) < length_of(shortest))
            shortest = stage;
    const size_t first = seek_index->stage_first;
    seek_index->stage_first = seek_index->count;
    if (seek_index->count - first <= length_of(shortest))
        return;
    trends_free(shortest->trends);
    *shortest = (struct stage){seek_index->image, first, seek_index->count - 1, trends_copy(trends)};
}

void seek_index_add(struct seek_index *seek_index, const struct snapshot *snapshot, const struct trends *trends)
{
    const size_t count = seek_index->count;
    XRESERVE(seek_index->times, seek_index->capacity, count + 1);
    if (trends_would_coarsen(trends, snapshot))
        seek_index_finish(seek_index, trends);
    if (snapshot->started != seek_index->started)
        seek_index->image = count;
    seek_index->started = snapshot->started;
    seek_index->times[seek_index->count++] = larger(snapshot->time, count > 0 ? seek_index->times[count - 1] : 0);
}

void seek_index_free(struct seek_index *seek_index)
{
    for (size_t i = 0; i < SEEK_INDEX_STAGES; i++)
        trends_free(seek_index->stages[i].trends);
    mem_free(seek_index->times);
    *seek_index = (struct seek_index){0};
}

size_t seek_index_before(const struct seek_index *seek_index, int64_t time)
{
    size_t low = 0, high = seek_index->count;
    while (low < high) {
        const size_t middle = low + (high - low) / 2;
        if (seek_index->times[middle] < time)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

size_t seek_index_at(const struct seek_index *seek_index, int64_t time)
{
    const size_t until = time == INT64_MAX ? seek_index->count : seek_index_before(seek_index, time + 1);
    return until > 0 ? until - 1 : 0;
}

/* An earlier stage of the same image also works, with more to read. A later stage's slots are too wide. */
struct seek_plan seek_index_plan(const struct seek_index *seek_index, size_t wanted)
{
    struct seek_plan best = {0};
    for (const struct stage *stage = seek_index->stages; stage < seek_index->stages + SEEK_INDEX_STAGES; stage++) {
        if (!stage->trends || stage->image > wanted)
            continue;
        const size_t before = seek_index_before(seek_index, trends_fork_time(stage->trends, seek_index->times[wanted]));
        struct seek_plan plan = {.first = stage->image};
        if (stage->first <= wanted && before > stage->image && before <= wanted && before <= stage->last)
            plan = (struct seek_plan){.first = before - 1, .from = stage->trends};
        if (plan.first > best.first)
            best = plan;
    }
    return best;
}

struct trends *seek_index_resume(const struct seek_index *seek_index, struct seek_plan plan)
{
    return plan.from ? trends_cut(plan.from, seek_index->times[plan.first]) : trends_new();
}
