/* What the rows under CgroupUsed mean, in a sentence. Safe on any thread. */
#ifndef SNAPSHOT_CGROUP_ROWS_H
#define SNAPSHOT_CGROUP_ROWS_H

#include "base/text.h"
#include "snapshot/snapshot.h"

/* Whether the limit is near, or something beside the process has taken much of it. Page cache gives way, and does not
 * count. An OOM kill has a warning of its own. */
bool cgroup_rows_matter(const struct snapshot *snapshot);

/* Such as "the cgroup holds 200 of 256 MiB, 150 for tmpfs". Empty without a limit. */
struct text cgroup_rows_describe(const struct snapshot *snapshot);

/* Says in the snapshot, once it has its rows, that the OOM killer has ended the process. */
void cgroup_rows_note_oom_kill(struct snapshot *snapshot);

#endif
