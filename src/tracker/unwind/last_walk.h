/* One thread's last walk. Most frames of an allocation are those of the one before, so a walk stops where it meets the
 * last one, once the stack words that decided the rest are found unchanged. */
#ifndef TRACKER_UNWIND_LAST_WALK_H
#define TRACKER_UNWIND_LAST_WALK_H

#include "tracker/unwind/unwind.h"

struct last_walk;

/* NULL without memory. */
struct last_walk *last_walk_new(void);

/* As stacks_record_whole. */
uint32_t last_walk_stack(struct last_walk *last, const struct call_frame *caller, struct unwinder *unwinder);

/* For when an address may have come to mean other code. */
void last_walk_forget(struct last_walk *last);

/* A word of the stack that decided a walk. */
struct stack_probe {
    const uintptr_t *slot;
    uintptr_t value;
};

enum { LAST_WALK_MAX_PROBES = 2 * WIRE_MAX_STACK_DEPTH };

/* A walk from the same place gives the same stack if it finds all these as they were, and they rise in the stack.
 * There are none if a step failed, since that may not happen again, or if one went by its rules. */
struct stack_probes {
    uint32_t count;
    bool need_fp; /* the frame pointer's register at the start is a probe too */
};

/* Straight after last_walk_stack. */
struct stack_probes last_walk_probes(const struct last_walk *last, struct stack_probe items[LAST_WALK_MAX_PROBES]);

#endif
