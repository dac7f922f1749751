/* The distinct stacks that have allocated, each under a small id. Any thread that is busy, with a published segment;
 * only a stack that is new takes a lock. */
#ifndef TRACKER_UNWIND_STACKS_H
#define TRACKER_UNWIND_STACKS_H

#include "tracker/unwind/unwind.h"

/* The caller's stack, or 0, with a loss counted, if there is no room for it. A new stack is cut the shorter the more
 * there are, so that a recursive program cannot make the table grow for ever. */
uint32_t stacks_record(const struct call_frame *caller, struct unwinder *unwinder);

/* The same, never cut short. */
uint32_t stacks_record_whole(const struct call_frame *caller, struct unwinder *unwinder);

/* Brings a new segment up to date. */
bool stacks_publish(void);
void stacks_after_fork(void);

#endif
