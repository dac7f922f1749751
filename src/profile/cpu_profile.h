/* The profile (profile.h) of what a process's threads did: a sample for each thread and stack, labelled with the
 * thread. One thread at a time. */
#ifndef PROFILE_CPU_PROFILE_H
#define PROFILE_CPU_PROFILE_H

#include "profile/profile.h"
#include "source/source.h"

/* The names of its values, in nanoseconds. The first includes the time in the kernel. */
#define CPU_TIME "cpu"
#define CPU_BLOCKED "blocked"

/* Replaces the profile with all that the source has sampled, as of its latest snapshot; for a range, within that. It
 * fails, and leaves the profile empty, if the source was not sampled. */
bool cpu_profile_build(struct profile *profile, const struct source *source, struct error *error);

#endif
