/* Recognises a stack that its thread has walked before, for when every block's stack is wanted.
 *
 * In a walk each load waits for the one before. A walk leaves probes: the stack words that decided it. These can be
 * checked all at once, several times faster, and if they are unchanged then a new walk would find the same stack. */
#ifndef TRACKER_UNWIND_STACK_CACHE_H
#define TRACKER_UNWIND_STACK_CACHE_H

#include "tracker/unwind/unwind.h"

/* One thread's, made at its first use. */
struct stack_cache;

/* As stacks_record_whole. */
uint32_t stack_cache_stack(struct stack_cache **made, const struct call_frame *caller, struct unwinder *unwinder);

/* For when an address may have come to mean other code. It takes NULL. */
void stack_cache_forget(struct stack_cache *stack_cache);

#endif
