#include "segment/rss/cgroup_metrics.h"

#include "base/bounds.h"

/* The kernel's statistics lag behind its total by some pages for each processor, so they may add up to more. */
static int64_t take(int64_t *left, int64_t part)
{
    if (part == UNAVAILABLE)
        return UNAVAILABLE;
    const int64_t taken = smaller(part, *left);
    *left -= taken;
    return taken;
}

/* Pages that a process touched before it was moved stay charged to its old cgroup. */
void cgroup_metrics_fill(struct rss_reading *reading, const struct cgroup_usage *usage)
{
    struct rss_metric *metrics = reading->metrics;
    metrics[METRIC_CGROUP_USED].bytes = usage->total;
    if (usage->total == UNAVAILABLE || usage->anonymous == UNAVAILABLE || usage->page_cache == UNAVAILABLE ||
        metrics[METRIC_PAGEFILE].bytes == UNAVAILABLE)
        return;
    int64_t left = usage->total, anonymous = take(&left, usage->anonymous);
    const int64_t own = bounded(metrics[METRIC_PAGEFILE].bytes - bounded(metrics[METRIC_SWAP].bytes));
    metrics[METRIC_CGROUP_OWN].bytes = take(&anonymous, own);
    metrics[METRIC_CGROUP_OTHERS].bytes = anonymous;
    metrics[METRIC_CGROUP_TMPFS].bytes = take(&left, usage->tmpfs);
    metrics[METRIC_CGROUP_KERNEL].bytes = take(&left, usage->kernel);
    metrics[METRIC_CGROUP_CACHE].bytes = take(&left, usage->page_cache);
    metrics[METRIC_CGROUP_REST].bytes = left;
}
