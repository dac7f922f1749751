/* The folder in which this process keeps its segment: see wire/folder.h. */
#ifndef TRACKER_SEGMENT_FOLDER_H
#define TRACKER_SEGMENT_FOLDER_H

#include "tracker/options.h"

/* Before each new segment, so also in a forked child, which may be another user's by now. It chooses
 * `environment->folder`, makes it and tidies it. Returns 0 or an errno value. One thread at a time. */
int folder_prepare(struct environment *environment);

/* Whether that `llmtop run` is still there to collect a segment. Safe in a signal handler. */
bool folder_run_collects(uint64_t run);

#endif
