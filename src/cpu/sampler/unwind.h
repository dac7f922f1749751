/* Walks another process's stack. Only addresses in its code come out, and no other word of the stack. It trusts no
 * byte. One thread at a time. */
#ifndef CPU_SAMPLER_UNWIND_H
#define CPU_SAMPLER_UNWIND_H

#include "cpu/sampler/machine.h"
#include "cpu/sampler/process_code.h"

enum { UNWIND_MAX_DEPTH = 128 };

struct unwound_stack {
    uint32_t sites[UNWIND_MAX_DEPTH]; /* innermost first */
    uint32_t depth;
    bool is_whole; /* it reaches the start of its thread */
};

/* `copy` has the bytes from the stack pointer upwards. */
void unwind_copy(struct process_code *map, struct registers registers, const uint8_t *copy, size_t size,
                 struct unwound_stack *stack);

/* Reads the stack of a thread that is blocked, as far as it is needed. A register that is 0 is not known. */
void unwind_in_place(struct process_code *map, int32_t thread_id, struct registers registers,
                     struct unwound_stack *stack);

#endif
