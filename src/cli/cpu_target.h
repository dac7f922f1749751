/* A target's profile of processor time, for the subcommands that take --cpu. Main thread only. */
#ifndef CLI_CPU_TARGET_H
#define CLI_CPU_TARGET_H

#include "cli/arguments.h"
#include "profile/cpu_profile.h"

#define CPU_TARGET_OPTIONS                                                              \
    CPU_OPTION("Time on a processor, by thread, and not memory"),                       \
    {                                                                                   \
        .name = "seconds", .value = "DURATION", OPTION_FIELD(OPTION_INTERVAL, seconds), \
        .help = "With --cpu, sample a live process for so long (5)"                     \
    }

/* Refuses the options of memory with --cpu, and those of --cpu without it. */
bool cpu_target_check_usage(const struct arguments *arguments, struct error *error);

/* Of the first operand. A live process is sampled first, until the time is up or llmtop is interrupted. */
bool cpu_target_profile(struct profile *profile, const struct arguments *arguments, struct error *error);

#endif
