#include "frames/activity/frame_limiter.h"

#include "base/bounds.h"
#include "base/clock.h"

#include <string.h>

/* A blocked time's ends are known only to within the sampler's tick. */
#define UNCERTAINTY (10 * MILLISECOND)

/* The function that called usleep, nanosleep or the like, if that is where the thread's item was blocked; else 0. It
 * is no node, since a game may call its limiter from several loops. */
static uint32_t sleeper_of(const struct activity_log *log, const struct tally_item *item, uint32_t thread)
{
    if (item->key.thread != thread || item->key.kind != ACTIVITY_BLOCKED)
        return 0;
    uint32_t node = item->key.stack;
    bool sleeps = false;
    for (; node != 0 && activity_function_of(log, node)->is_runtime; node = log->nodes[node].caller)
        sleeps |= strstr(activity_function_of(log, node)->name, "sleep") != NULL;
    return sleeps ? log->nodes[node].function : 0;
}

/* Its keys have a function in place of a stack. */
static struct tally sleep_by_function(const struct activity_log *log, const struct activity *activity, uint32_t thread)
{
    struct tally sums = {0};
    for (size_t i = 0; i < activity->stacks.count; i++) {
        const uint32_t function = sleeper_of(log, &activity->stacks.items[i], thread);
        if (function != 0)
            tally_add(&sums, (struct tally_key){.stack = function}, activity->stacks.items[i].amount);
    }
    return sums;
}

static void leave_out(const struct activity_log *log, struct activity *activity, uint32_t thread, uint32_t limiter)
{
    struct tally all = activity->stacks;
    activity->stacks = (struct tally){0};
    tally_clear(&activity->totals);
    for (const struct tally_item *item = all.items; item && item < all.items + all.count; item++) {
        if (sleeper_of(log, item, thread) == limiter)
            continue;
        tally_add_items(&activity->stacks, item, 1);
        tally_add(&activity->totals, (struct tally_key){item->key.thread, item->key.kind, 0}, item->amount);
    }
    tally_free(&all);
}

void frame_limiter_leave_out(const struct activity_log *log, struct activity *hitch, struct activity *usual,
                             int64_t longest_usual_frame)
{
    struct tally usually = sleep_by_function(log, usual, hitch->thread);
    struct tally now = sleep_by_function(log, hitch, hitch->thread);
    tally_sort(&usually);
    const struct tally_item *limiter = usually.items;
    if (usually.count > 0 && limiter->amount > usual->length / 10 &&
        bounded(tally_get(&now, limiter->key) - UNCERTAINTY) <= longest_usual_frame) {
        leave_out(log, usual, hitch->thread, limiter->key.stack);
        leave_out(log, hitch, hitch->thread, limiter->key.stack);
    }
    tally_free(&usually);
    tally_free(&now);
}
