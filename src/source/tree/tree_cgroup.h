/* A tree's rows for its cgroup and the memory that is left. One thread at a time. */
#ifndef SOURCE_TREE_TREE_CGROUP_H
#define SOURCE_TREE_TREE_CGROUP_H

#include "segment/rss/rss_reading.h"
#include "snapshot/snapshot.h"

/* Reads the cgroup of that member now. A member's own reading is as old as its PSS, and would take what the tree has
 * since gained or lost for a change in other processes. `sum` gives the tree's anonymous memory. */
void tree_cgroup_read(struct rss_reading *cgroup, int32_t pid, const struct snapshot *sum);

/* Into those of the rows that the sum has; a zeroed reading changes none. The tree's share is in doubt by `error`. */
void tree_cgroup_put(const struct rss_reading *cgroup, struct snapshot *sum, int64_t error);

#endif
