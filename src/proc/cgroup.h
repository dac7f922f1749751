/* A process's memory cgroup, of version 1 or 2: where it is, its limit, and what fills it. Safe on any thread. */
#ifndef PROC_CGROUP_H
#define PROC_CGROUP_H

#include "proc/procfs.h"

struct cgroup {
    const struct cgroup_version *version;
    char folder[PROCFS_PATH_SIZE];
    size_t top; /* the length of the mount point's path, with which `folder` begins */
};

/* `procfs` is where /proc is mounted, and `proc` is the process's folder. False if no mount shows its cgroup. */
bool cgroup_find(struct cgroup *cgroup, const char *procfs, const char *proc);

/* Moves on to the parent. False at the top of the mount. */
bool cgroup_climb(struct cgroup *cgroup);

/* Its own, or UNAVAILABLE if it has none. The second is the lowest of its ancestors' too, even of those that a
 * container cannot see; only version 1 tells that. */
int64_t cgroup_limit(const struct cgroup *cgroup);
int64_t cgroup_inherited_limit(const struct cgroup *cgroup);

/* In bytes, with the cgroup's descendants. Any may be UNAVAILABLE. */
struct cgroup_usage {
    int64_t total; /* what the limit applies to; the next four lie within it, and do not overlap */
    int64_t anonymous, tmpfs, page_cache, kernel;
    int64_t inactive_cache; /* of the page cache, what the kernel drops first */
};

struct cgroup_usage cgroup_read_usage(const struct cgroup *cgroup);

/* How many of its processes the OOM killer has ended, for whichever limit; or UNAVAILABLE. */
int64_t cgroup_oom_kills(const struct cgroup *cgroup);

#endif
