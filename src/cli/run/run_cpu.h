/* `run --cpu`: has the run's processes sampled. Their consoles and captures find the samples by themselves
 * (source/source_cpu.h). Zeroed, it samples nothing. Main thread only. */
#ifndef CLI_RUN_RUN_CPU_H
#define CLI_RUN_RUN_CPU_H

#include "cli/run/deferred_errors.h"
#include "cli/run/family/family.h"
#include "cpu/cpu_summary.h"

/* Each takes two threads, and a ring for every processor. */
enum { MOST_SAMPLED = 16 };

struct run_cpu {
    bool wanted;
    bool tells; /* at the end, as nothing else will show the samples */
    bool has_warned;
    struct sampled_member {
        int32_t pid;
        int64_t began;
        struct source *source;
    } members[MOST_SAMPLED];
    size_t count;

    /* Of the process that has had most time on a processor, among those that are no longer followed. */
    struct cpu_summary summary;
};

/* After each scan, and before any capture of a new member begins. */
void run_cpu_step(struct run_cpu *cpu, const struct family *family, struct deferred_errors *errors);
void run_cpu_finish(struct run_cpu *cpu);

#endif
