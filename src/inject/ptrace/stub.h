/* A few instructions that are put into the process, in the padding behind a module's code. Each routine ends by
 * restoring the thread's registers, so the program comes to no harm if the tracer dies while one runs. */
#ifndef INJECT_PTRACE_STUB_H
#define INJECT_PTRACE_STUB_H

#include "inject/ptrace/tracee.h"

/* Makes the system call in the registers, adds `done` to its result, and returns from the call that was cut short. The
 * stack pointer points to this. */
struct stub_rest_frame {
    uint64_t done, rsi, rdi, rdx, r10, rip, rsp;
};

/* stub_call blocks all signals, calls r12, and goes on with the registers here. rbx points to this, which ends where
 * the red zone begins. */
struct stub_call_frame {
    uint64_t all_signals, old_signals;
    uint64_t general[15]; /* from r15 to rdi, as in struct user_regs_struct */
    uint64_t flags, rip;
};

/* stub_load loads a library and calls a function of it. r13 points to this, and r15 to room for xsave. */
struct stub_load_frame {
    uint64_t errno_location, dlopen, dlsym, dlerror;
    uint64_t path, function, argument;
    uint64_t message; /* from dlerror, or 0 */
};

/* stub_copy starts a thread, which forks, reaps the child and exits. The child asks to die with that thread, and exits.
 * stub_reap reaps the copy whose id is in r13. stub_returned follows stub_call's last system call. */
extern const char stub_rest[], stub_call[], stub_returned[], stub_load[], stub_copy[], stub_reap[];

/* Where that routine is in the process. The first call puts the stub there, through a stopped thread; 0 if it cannot.
 */
uint64_t stub_address(const struct tracee *tracee, const char *routine);

#endif
