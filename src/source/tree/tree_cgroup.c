#include "source/tree/tree_cgroup.h"

#include "base/clock.h"
#include "base/xalloc.h"
#include "proc/mem_available.h"
#include "segment/rss/cgroup_metrics.h"

#include <assert.h>

static_assert(METRIC_CGROUP_REST - METRIC_CGROUP_USED == BUILTIN_CGROUP_REST - BUILTIN_CGROUP_USED, "in one order");

void tree_cgroup_read(struct rss_reading *cgroup, int32_t pid, const struct snapshot *sum)
{
    const struct mem_available now = mem_available_read("/proc", procfs_folder_of(pid).path);
    if (!rss_reading_reset(cgroup, 0))
        xalloc_fail();
    cgroup->time = clock_now();
    cgroup->metrics[METRIC_AVAILABLE].bytes = now.available;
    cgroup->metrics[METRIC_PAGEFILE].bytes = snapshot_builtin_bytes(sum, GROUP_PLATFORM, BUILTIN_PAGEFILE);
    cgroup->metrics[METRIC_SWAP].bytes = snapshot_builtin_bytes(sum, GROUP_PLATFORM, BUILTIN_SWAP);
    cgroup_metrics_fill(cgroup, &now.usage);
}

void tree_cgroup_put(const struct rss_reading *cgroup, struct snapshot *sum, int64_t error)
{
    const struct group *platform = &sum->groups[GROUP_PLATFORM];
    for (struct row *row = platform->rows; cgroup->time != 0 && row < platform->rows + platform->count; row++) {
        if (row->builtin == BUILTIN_OS_AVAILABLE)
            row->bytes = cgroup->metrics[METRIC_AVAILABLE].bytes;
        if (!builtin_row_is_cgroup_usage(row->builtin))
            continue;
        row->bytes = cgroup->metrics[METRIC_CGROUP_USED + (row->builtin - BUILTIN_CGROUP_USED)].bytes;
        row->estimate = error > 0 && row->bytes != UNAVAILABLE &&
                        (row->builtin == BUILTIN_CGROUP_OWN || row->builtin == BUILTIN_CGROUP_OTHERS);
        row->error = row->estimate ? error : UNAVAILABLE;
    }
}
