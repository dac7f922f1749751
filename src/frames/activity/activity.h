/* Stretches of an activity log (activity_log.h) summed: each thread's time by state, and by stack within the state. A
 * zeroed activity is empty. One thread at a time. */
#ifndef FRAMES_ACTIVITY_ACTIVITY_H
#define FRAMES_ACTIVITY_ACTIVITY_H

#include "frames/activity/activity_log.h"

struct activity {
    int64_t begin, end;
    int64_t length, frames; /* the stretches' own, so without any gap between them */
    uint32_t thread;        /* that ended the last frame, or 0 */

    /* Once it is finished. Only the states and ACTIVITY_ALLOCATED are left, and a state's stacks add up to its total.
     */
    struct tally stacks;
    struct tally totals; /* with the stack 0 */
};

void activity_add(struct activity *activity, const struct stretch *stretch);
void activity_finish(struct activity *activity);
void activity_free(struct activity *activity);

/* The finished sum of the stretches that lie mostly in that time. With `frames_only`, and if any of them has frames,
 * the others are left out, such as a program's start. */
struct activity activity_between(const struct activity_log *log, int64_t from, int64_t until, bool frames_only);

static inline int64_t activity_total(const struct activity *activity, uint32_t thread, enum activity_kind state)
{
    return tally_get(&activity->totals, (struct tally_key){thread, state, 0});
}

/* In its own code and in the kernel. */
static inline int64_t activity_on_processor(const struct activity *activity, uint32_t thread)
{
    return activity_total(activity, thread, ACTIVITY_RUNNING) + activity_total(activity, thread, ACTIVITY_KERNEL);
}

/* Adds the item's amount to its node and to each of that node's callers, up to node 0. */
void activity_add_to_callers(struct tally *sums, const struct activity_log *log, struct tally_item item);

/* The columns of a table of threads, in the order of the states. */
extern const struct table_column activity_state_columns[ACTIVITY_STATE_COUNT];

#endif
