#include "recording/read/stale_rss.h"

#include "base/clock.h"
#include "segment/section_cache.h"

#define LONGEST_REST (10 * SECOND)

/* The heap's size at a reading was not recorded, but it lies between those of the moments around it. */
static int64_t heap_when_measured(const struct old_moment *before, const struct old_moment *after)
{
    if (before->time == 0 || after->measured >= after->time)
        return after->heap;
    if (after->measured <= before->time)
        return before->heap;
    const double part = (double)(after->measured - before->time) / (double)(after->time - before->time);
    return before->heap + (int64_t)(part * (double)(after->heap - before->heap));
}

/* That release rested for seconds between measurements of a large process. Within a rest, only the heap counts. */
static int64_t age_of(const struct old_moment *moment)
{
    const int64_t age = moment->stale ? INT64_MAX : moment->time - moment->measured;
    return age > LONGEST_REST ? age : smaller(age, 1);
}

void old_moments_add(struct old_moments *moments, const struct old_moment *recorded)
{
    struct old_moment moment = *recorded;
    moment.time = larger(moment.time, 0);
    moment.heap = bounded(moment.heap);
    moments->staleness = (struct staleness){0};
    if (moment.measured >= 0) {
        if (moment.measured != moments->last.measured)
            moments->heap_when_measured = heap_when_measured(&moments->last, &moment);
        moments->staleness = staleness_of_age(age_of(&moment), moment.heap - moments->heap_when_measured, moment.rss);
    }
    moments->last = moment;
}
