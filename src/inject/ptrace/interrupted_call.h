/* What a stop does to the system call that a thread is in. The kernel starts most calls again by itself, but it fails a
 * few with EINTR, and cuts a long transfer short. */
#ifndef INJECT_PTRACE_INTERRUPTED_CALL_H
#define INJECT_PTRACE_INTERRUPTED_CALL_H

#include "inject/ptrace/tracee.h"

/* Has such a call start again, or go on with the rest. A timeout that is relative begins anew. */
void interrupted_call_mend(struct tracee *tracee);

/* The number of the call in which it was waiting, and will wait again; or -1. */
int64_t interrupted_call_number(const struct user_regs_struct *registers);

/* The registers with which it would go on, if no signal came. */
struct user_regs_struct interrupted_call_restarted(struct user_regs_struct registers);

#endif
