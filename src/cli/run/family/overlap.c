#include "cli/run/family/overlap.h"

#include "base/bounds.h"
#include "base/order.h"
#include "base/xalloc.h"

#include <stdlib.h>

/* A beginning or an end, and what it adds to the sums. */
struct change {
    int64_t time, rss, heap;
};

void overlap_add(struct overlap *overlap, struct lifetime lifetime)
{
    lifetime.ended = larger(lifetime.ended, lifetime.began);
    XRESERVE(overlap->lifetimes, overlap->capacity, overlap->count + 1);
    overlap->lifetimes[overlap->count++] = lifetime;
}

/* Lifetimes that only touch count as overlapping. */
static int earliest_first(const void *first, const void *second)
{
    const struct change *a = first, *b = second;
    return a->time != b->time ? COMPARE(a->time, b->time) : COMPARE(b->rss + b->heap, a->rss + a->heap);
}

static void sweep(struct overlap *overlap, int64_t since)
{
    struct change *changes = xalloc(2 * overlap->count, sizeof *changes);
    size_t count = 0;
    for (const struct lifetime *life = overlap->lifetimes; life < overlap->lifetimes + overlap->count; life++) {
        if (life->ended < since)
            continue;
        changes[count++] = (struct change){life->began, life->rss, life->heap};
        changes[count++] = (struct change){life->ended, -life->rss, -life->heap};
    }
    qsort(changes, count, sizeof *changes, earliest_first);
    int64_t rss = 0, heap = 0;
    for (const struct change *change = changes; change < changes + count; change++) {
        rss = bounded(rss + change->rss);
        heap = bounded(heap + change->heap);
        overlap->rss = larger(overlap->rss, rss);
        overlap->heap = larger(overlap->heap, heap);
    }
    free(changes);
}

void overlap_update(struct overlap *overlap, int64_t horizon)
{
    if (overlap->settled == overlap->count)
        return;
    int64_t since = INT64_MAX;
    for (size_t i = overlap->settled; i < overlap->count; i++)
        since = smaller(since, overlap->lifetimes[i].began);
    sweep(overlap, since);

    size_t kept = 0;
    for (size_t i = 0; i < overlap->count; i++)
        if (overlap->lifetimes[i].ended >= horizon)
            overlap->lifetimes[kept++] = overlap->lifetimes[i];
    overlap->settled = overlap->count = kept;
}

void overlap_free(struct overlap *overlap)
{
    mem_free(overlap->lifetimes);
}
