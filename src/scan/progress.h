/* The share of a scan's progress that one of its stages makes. On the scan's thread only. */
#ifndef SCAN_PROGRESS_H
#define SCAN_PROGRESS_H

#include "base/job.h"

struct stage {
    struct job *job;
    unsigned from, to; /* in percent */
};

/* False once the scan is cancelled. */
static inline bool stage_report(struct stage stage, size_t done, size_t total)
{
    return job_report(stage.job, stage.from * total + (stage.to - stage.from) * done, 100 * total);
}

/* The same for a loop that counts in ones, and is too tight to report each. */
static inline bool stage_step(struct stage stage, size_t done, size_t total)
{
    return done % 0x10000 != 0 || stage_report(stage, done, total);
}

static inline struct stage stage_part(struct stage stage, unsigned part, unsigned part_count)
{
    const unsigned length = stage.to - stage.from;
    return (struct stage){stage.job, stage.from + length * part / part_count,
                          stage.from + length * (part + 1) / part_count};
}

#endif
