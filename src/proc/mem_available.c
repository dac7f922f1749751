#include "proc/mem_available.h"

#include "base/bounds.h"
#include "snapshot/snapshot.h"

static const struct cgroup_usage unknown_usage = {UNAVAILABLE, UNAVAILABLE, UNAVAILABLE,
                                                  UNAVAILABLE, UNAVAILABLE, UNAVAILABLE};

/* `is_own` says that the limit is this very cgroup's, so that its usage is all that counts against it. */
static void apply_limit(struct mem_available *available, const struct cgroup *cgroup, int64_t limit, bool is_own)
{
    if (limit == UNAVAILABLE)
        return;
    const struct cgroup_usage usage = cgroup_read_usage(cgroup);
    const int64_t room = bounded(limit - bounded(bounded(usage.total) - bounded(usage.inactive_cache)));
    available->available = available->available == UNAVAILABLE ? room : smaller(available->available, room);
    if (available->limit == UNAVAILABLE || limit <= available->limit) {
        available->limit = limit;
        available->usage = is_own ? usage : unknown_usage;
    }
}

struct mem_available mem_available_read(const char *procfs, const char *proc)
{
    struct mem_available available = {.available =
                                          smaller(procfs_number(procfs, "meminfo", "MemAvailable:"), LARGEST_VALUE),
                                      .limit = UNAVAILABLE,
                                      .usage = unknown_usage};
    struct cgroup cgroup;
    if (!cgroup_find(&cgroup, procfs, proc))
        return available;
    apply_limit(&available, &cgroup, cgroup_inherited_limit(&cgroup), false);
    do
        apply_limit(&available, &cgroup, cgroup_limit(&cgroup), true);
    while (cgroup_climb(&cgroup));
    return available;
}
