/* How much more memory a process could get: what the machine has, within the limits of its cgroup and of that cgroup's
 * ancestors. Safe on any thread. */
#ifndef PROC_MEM_AVAILABLE_H
#define PROC_MEM_AVAILABLE_H

#include "proc/cgroup.h"

/* Any may be UNAVAILABLE. */
struct mem_available {
    int64_t available;
    int64_t limit;             /* the lowest of those cgroups' */
    struct cgroup_usage usage; /* of the cgroup that has that limit */
};

/* `procfs` is where /proc is mounted, and `proc` is the process's folder. */
struct mem_available mem_available_read(const char *procfs, const char *proc);

#endif
