#include "session/rss_peak.h"

#include "base/bounds.h"

/* A smaller process has no resident owners worth leaving its heap's peak for. */
enum { NOTABLE_RSS = 16 << 20 };

/* Zero unless its owners are known. */
static int64_t measured_rss(const struct snapshot *snapshot)
{
    return snapshot->has_resident ? bounded(snapshot_builtin_bytes(snapshot, GROUP_DEFAULT, BUILTIN_TOTAL)) : 0;
}

/* A past that cannot be read only narrows the choice. */
static void find_highest(const struct source *source, const struct snapshot *last, struct snapshot *highest)
{
    struct error ignored;
    struct snapshot next = {0};
    struct source *duplicate = source_duplicate(source, &ignored);
    snapshot_copy(highest, last);
    while (duplicate && source_next_past(duplicate, &next, &ignored) == READ_OK)
        if (next.started == last->started && measured_rss(&next) > measured_rss(highest))
            snapshot_copy(highest, &next);
    source_close(duplicate);
    snapshot_free(&next);
}

bool rss_peak_replaces(const struct snapshot *heap_peak, const struct snapshot *last, const struct source *source,
                       struct snapshot *highest)
{
    const struct row *rss = snapshot_builtin(last, GROUP_PLATFORM, BUILTIN_WORKING_SET);
    const int64_t heap = snapshot_builtin_bytes(heap_peak, GROUP_DEFAULT, BUILTIN_HEAP);
    if (!rss || rss->peak < NOTABLE_RSS || heap / 2 < rss->peak || measured_rss(heap_peak) > rss->peak / 2)
        return false;
    find_highest(source, last, highest);
    return measured_rss(highest) > larger(measured_rss(heap_peak), NOTABLE_RSS);
}
