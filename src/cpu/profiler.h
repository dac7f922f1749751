/* The sampling of one process, and its activity log. A sample's way to a table:
 *
 *   1. sampler/ gathers stacks and each thread's times, on a thread that must keep up with the kernel.
 *   2. A few times a second, this file's own thread has analysis.h name them and cut them at the frames' ends.
 *   3. Each reader keeps a copy of the log (frames/activity/activity_log.h), and a recording stores it.
 *   4. cpu_tables.h, frames/activity/hitch_findings.h and profile/cpu_profile.h are views of it.
 *
 * Start, stop and free on one thread; profiler_read is safe on any. */
#ifndef CPU_PROFILER_H
#define CPU_PROFILER_H

#include "attribution/read_options.h"
#include "frames/activity/activity_log.h"
#include "segment/segment_reader.h"

/* The process, through a handle that only the profiler's thread uses. */
struct profiled_process {
    int32_t pid;
    int64_t started;
    void *handle;
    /* Follows any exec. Gives the latest image's reader, also once it has ended; NULL without the tracker. */
    struct segment_reader *(*catch_up)(void *handle, bool *is_live);
    void (*close)(void *handle);
};

struct profiler;

struct profiler *profiler_new(void);
void profiler_free(struct profiler *self);

/* It must not be sampling. It takes the handle, also on failure, and of the read options only the symbols' folders. The
 * log goes on from any earlier spell. */
bool profiler_start(struct profiler *self, const struct profiled_process *process,
                    const struct read_options *read_options, struct error *error);

/* It does not wait. */
void profiler_stop(struct profiler *self);

/* False too once the process has ended. */
bool profiler_is_sampling(struct profiler *self);

enum profiler_wait {
    PROFILER_WAIT_BRIEFLY,  /* no longer than a key may go unanswered, so the copy may fall short while symbols load */
    PROFILER_WAIT_FOR_MOST, /* all but the last tenth of a second */
    PROFILER_WAIT_FOR_ALL,
};

/* Brings a copy of the log up to the present. */
void profiler_read(struct profiler *self, struct activity_log *copy, enum profiler_wait wait);

#endif
