/* Sampling a live process's stacks (cpu/profiler.h). What is sampled joins the timing and the present snapshots of
 * every source that shows the same process, and sampling goes on until the last of them is closed. One thread at a
 * time. */
#ifndef SOURCE_SOURCE_CPU_H
#define SOURCE_SOURCE_CPU_H

#include "frames/activity/activity_log.h"
#include "source/source.h"

/* Switching it off keeps what has been sampled. */
bool source_sample_cpu(struct source *source, bool on, struct error *error);
bool source_samples_cpu(const struct source *source);

/* As of the latest snapshot, and valid until the next. NULL, with the error set, if nothing has been sampled. */
const struct activity_log *source_activity(const struct source *source, struct error *error);

#endif
