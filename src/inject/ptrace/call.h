/* Has a stopped thread run a routine of the stub, and puts the thread back as it was. */
#ifndef INJECT_PTRACE_CALL_H
#define INJECT_PTRACE_CALL_H

#include "inject/ptrace/tracee.h"

/* NULL, or why no thread of the process can run the stub unharmed. A seccomp filter is for the caller to judge. */
const char *call_obstacle(const struct tracee *tracee);

/* Whether this thread can, as it stands, with so much stack. */
bool call_is_possible(const struct tracee *tracee, size_t stack);

struct call {
    const char *routine;
    uint64_t r13, r15;
    uint64_t stack; /* the routine's stack begins below this; see call_free_stack */

    struct tracee child; /* afterwards, the thread or process that it started, if the tracee follows clones */
};

/* Below this, a caller may put what the routine needs. */
uint64_t call_free_stack(const struct tracee *tracee);

enum call_result {
    CALL_DONE,
    CALL_NOT_MADE, /* a signal came first; the thread is stopped, and may be tried again later */
    CALL_LOST,     /* the thread has ended, or will go on by itself once the routine is done */
};

enum call_result call_make(struct tracee *tracee, struct call *call, int64_t deadline);

#endif
