/* Recognises a stack that its thread has walked before, for when every block's stack is wanted.
 *
 * In a walk each step waits for the one before. The probes that it leaves can be checked all at once, several times
 * faster, and if they hold then a new walk would have read the same words and come to the same stack. */
#ifndef TRACKER_UNWIND_STACK_CACHE_H
#define TRACKER_UNWIND_STACK_CACHE_H

#include "tracker/unwind/unwind.h"

/* One thread's, made at its first use. */
struct stack_cache;

/* As stacks_record_whole. */
uint32_t stack_cache_stack(struct stack_cache **made, const struct frame *caller, struct unwinder *unwinder);

/* For when an address may have come to mean other code. It takes NULL. */
void stack_cache_forget(struct stack_cache *stack_cache);

#endif
