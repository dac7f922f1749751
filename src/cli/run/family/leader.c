#include "cli/run/family/leader.h"

#include "base/clock.h"

#include <string.h>

/* A wrapper stays below these, and what it starts is larger by these. */
enum { WRAPPER_HEAP = 2 << 20, WRAPPER_RSS = 12 << 20, HEAP_LEAD = 256 << 10, RSS_LEAD = 1 << 20 };

/* A briefer process would only flash by. */
#define LEAST_AGE (200 * MILLISECOND)

static int64_t weight_of(const struct catalog_entry *image)
{
    return image->rss > image->heap ? image->rss : image->heap;
}

static const struct member *heaviest_descendant(const struct family *family)
{
    const int64_t now = clock_now();
    const struct member *found = NULL;
    for (const struct member *member = family->members; member < family->members + family->count; member++)
        if (member_is_live(member) && !member->first && now - member->began >= LEAST_AGE &&
            (!found || weight_of(&member->image) > weight_of(&found->image)))
            found = member;
    return found;
}

/* A server's workers are forks of it, and have its name. Members come oldest first, so parents before children. */
static const struct member *master_of(const struct family *family, const struct member *worker)
{
    for (const struct member *member = worker; member-- > family->members;)
        if (member_is_live(member) && member->image.pid == worker->image.parent_pid &&
            strcmp(member->image.program, worker->image.program) == 0)
            worker = member;
    return worker;
}

static bool gives_way(const struct catalog_entry *first, const struct catalog_entry *other)
{
    if (first->state != PROCESS_LIVE)
        return first->state == PROCESS_EXITED;
    return first->heap < WRAPPER_HEAP && first->rss < WRAPPER_RSS &&
           (other->heap > first->heap + HEAP_LEAD || other->rss > first->rss + RSS_LEAD);
}

const struct member *leader_find(const struct family *family)
{
    const struct member *first = family_first(family), *heaviest = heaviest_descendant(family);
    if (!heaviest || (first && !gives_way(&first->image, &heaviest->image)))
        return NULL;
    const struct member *master = master_of(family, heaviest);
    return master != first ? master : NULL;
}
