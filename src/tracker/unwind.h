/* Walking up a stack. It reads only memory that it has found to be readable, so wrong or missing unwind tables end a
 * stack early and never fault. Any thread that is busy, with a published segment. */
#ifndef TRACKER_UNWIND_H
#define TRACKER_UNWIND_H

#include "tracker/sites.h"
#include "wire/layout.h"

/* A function's registers at a call that it made. */
struct frame {
    uintptr_t address, sp, fp;
};

/* These two belong in a hook or a public function itself, where they describe its caller. */
#define CALLER_ADDRESS() ((uintptr_t)__builtin_return_address(0))
#define CALLER_FRAME()                                                                                   \
    (&(const struct frame){CALLER_ADDRESS(), (uintptr_t)__builtin_frame_address(0) + 2 * sizeof(void *), \
                           *(const uintptr_t *)__builtin_frame_address(0)})

/* The part of a stack that is known to be mapped. A thread keeps that of its last whole walk; zeroed, it is empty. */
struct stack_span {
    uintptr_t start, end;
};

struct trace {
    uint32_t depth;
    bool cut;
    uint32_t sites[WIRE_MAX_STACK_DEPTH];
};

/* The innermost site outside the runtime, or else the innermost. */
const struct site *unwind_to_program(const struct frame *caller, const struct stack_span *own);

void unwind_trace(const struct frame *caller, struct stack_span *own, struct trace *trace);

#endif
