/* The kind of source for a live process without the tracker: what /proc alone can tell. If the process starts the
 * tracker later, by llm_init or by exec, its segment takes over. One thread at a time. */
#ifndef SOURCE_LIVE_UNTRACKED_SOURCE_H
#define SOURCE_LIVE_UNTRACKED_SOURCE_H

#include "source/live/finder.h"
#include "source/source.h"

struct source *untracked_source_open(const struct untracked_process *process);

#endif
