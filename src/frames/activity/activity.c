#include "frames/activity/activity.h"

#include "base/bounds.h"

const struct table_column activity_state_columns[ACTIVITY_STATE_COUNT] = {
    [ACTIVITY_RUNNING] = {"running", "RUNNING", TABLE_TIME, .importance = 4},
    [ACTIVITY_KERNEL] = {"kernel", "KERNEL", TABLE_TIME, .importance = 2},
    [ACTIVITY_BLOCKED] = {"blocked", "BLOCKED", TABLE_TIME, .importance = 3},
    [ACTIVITY_RUNNABLE] = {"runnable", "RUN QUEUE", TABLE_TIME, .importance = 1},
};

void activity_add(struct activity *activity, const struct stretch *stretch)
{
    activity->begin = activity->length > 0 ? smaller(activity->begin, stretch->begin) : stretch->begin;
    activity->end = larger(activity->end, stretch->end);
    activity->length = bounded(activity->length + bounded(stretch->end - stretch->begin));
    activity->frames = bounded(activity->frames + stretch->frames);
    activity->thread = stretch->thread != 0 ? stretch->thread : activity->thread;
    tally_add_items(&activity->stacks, stretch->items, stretch->item_count);
}

/* Time on a processor is the thread's own, but for what was sampled in the kernel. */
static void add_totals(struct tally *totals, const struct tally_item *counted, const struct tally *sampled)
{
    const uint32_t thread = counted->key.thread;
    const struct tally_key in_kernel = {thread, ACTIVITY_KERNEL, 0};
    if (counted->key.kind == ACTIVITY_ALL_ON_PROCESSOR) {
        const int64_t kernel = smaller(tally_get(sampled, in_kernel), counted->amount);
        tally_add(totals, in_kernel, kernel);
        tally_add(totals, (struct tally_key){thread, ACTIVITY_RUNNING, 0}, counted->amount - kernel);
    } else if (counted->key.kind == ACTIVITY_ALL_BLOCKED) {
        tally_add(totals, (struct tally_key){thread, ACTIVITY_BLOCKED, 0}, counted->amount);
    } else if (counted->key.kind == ACTIVITY_RUNNABLE || counted->key.kind == ACTIVITY_ALLOCATED) {
        tally_add(totals, counted->key, counted->amount);
    }
}

static struct tally_key without_stack(struct tally_key key)
{
    return (struct tally_key){key.thread, key.kind, 0};
}

void activity_finish(struct activity *activity)
{
    struct tally raw = activity->stacks, sampled = {0};
    activity->stacks = (struct tally){0};
    for (size_t i = 0; i < raw.count; i++)
        tally_add(&sampled, without_stack(raw.items[i].key), raw.items[i].amount);
    for (size_t i = 0; i < sampled.count; i++)
        add_totals(&activity->totals, &sampled.items[i], &sampled);

    for (size_t i = 0; i < raw.count; i++) {
        const struct tally_key state = without_stack(raw.items[i].key);
        const double share = (double)raw.items[i].amount / (double)tally_get(&sampled, state);
        tally_add(&activity->stacks, raw.items[i].key, (int64_t)(share * (double)tally_get(&activity->totals, state)));
    }
    for (size_t i = 0; i < activity->totals.count; i++)
        if (tally_get(&sampled, activity->totals.items[i].key) == 0)
            tally_add_items(&activity->stacks, &activity->totals.items[i], 1);
    tally_free(&raw);
    tally_free(&sampled);
}

void activity_free(struct activity *activity)
{
    tally_free(&activity->stacks);
    tally_free(&activity->totals);
    *activity = (struct activity){0};
}

static int64_t middle_of(const struct stretch *stretch)
{
    return stretch->begin + (stretch->end - stretch->begin) / 2;
}

struct activity activity_between(const struct activity_log *log, int64_t from, int64_t until, bool frames_only)
{
    size_t first = activity_log_until(log, from), end = first;
    bool has_frames = false;
    for (; activity_log_at(log, end) && middle_of(activity_log_at(log, end)) <= until; end++)
        has_frames |= activity_log_at(log, end)->frames > 0;
    if (first + 1 < end && middle_of(activity_log_at(log, first)) < from)
        first++;

    struct activity activity = {0};
    for (size_t i = first; i < end; i++)
        if (!frames_only || !has_frames || activity_log_at(log, i)->frames > 0)
            activity_add(&activity, activity_log_at(log, i));
    activity_finish(&activity);
    return activity;
}

void activity_add_to_callers(struct tally *sums, const struct activity_log *log, struct tally_item item)
{
    for (; item.key.stack != 0; item.key.stack = log->nodes[item.key.stack].caller)
        tally_add_items(sums, &item, 1);
    tally_add_items(sums, &item, 1);
}
