/* Whether a stopped thread's seccomp filters let it run a routine of the stub. Only root may read them, and a filter
 * that cannot be read is taken to kill. */
#ifndef INJECT_PTRACE_SANDBOX_H
#define INJECT_PTRACE_SANDBOX_H

#include "inject/ptrace/tracee.h"

bool sandbox_has_filter(int32_t thread);

/* Whether the kernel may resume its interrupted sleep, which takes a system call that the program itself never makes.
 */
bool sandbox_allows_resuming(const struct tracee *tracee);

/* Each gives NULL, or the reason why not. The second also covers what the tracker does from then on. */
const char *sandbox_forbids_copy(const struct tracee *tracee);
const char *sandbox_forbids_tracker(const struct tracee *tracee);

#endif
