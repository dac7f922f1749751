/* Walking up a stack. It reads only memory that it has found to be readable, so wrong or missing unwind tables end a
 * stack early and never fault. Any thread that is busy, with a published segment. */
#ifndef TRACKER_UNWIND_UNWIND_H
#define TRACKER_UNWIND_UNWIND_H

#include "tracker/os/os.h"
#include "tracker/unwind/sites.h"
#include "wire/layout.h"

/* A function's registers at a call that it made. */
struct call_frame {
    uintptr_t address, sp, fp;
};

/* A frame record is the caller's frame pointer and the return address. On AArch64 it may lie anywhere in its frame, so
 * there `sp` stands for the end of the callee's record. */
enum { FRAME_RECORD_SIZE = 2 * sizeof(void *) };

/* These belong in a hook or a public function itself, where they describe its caller. */
#define CALLER_ADDRESS() ((uintptr_t)__builtin_return_address(0))
#define CALLER_SP() ((uintptr_t)__builtin_frame_address(0) + FRAME_RECORD_SIZE)
#define CALLER_FP() (*(const uintptr_t *)__builtin_frame_address(0))
#define CALLER_FRAME() (&(const struct call_frame){CALLER_ADDRESS(), CALLER_SP(), CALLER_FP()})

/* The part of a stack that is known to be mapped. */
struct stack_span {
    uintptr_t start, end;
};

/* A call from the runtime, such as operator new's of malloc, whose function has a frame of a known size. */
struct skip_frame {
    uintptr_t address;
    uint32_t frame_size;
    bool by_record; /* no table gives the size, so it holds only if the frame pointer agrees */
};

enum { UNWIND_SKIP_FRAMES = 64 };

/* What one thread has learnt from its walks. Zeroed, it is empty, and NULL will do for a thread that has none. */
struct unwinder {
    struct stack_span span; /* of the last whole walk */
    struct skip_frame skip_frames[UNWIND_SKIP_FRAMES];
};

static inline size_t unwind_skip_frame_index(uintptr_t address)
{
    return (address ^ address >> 5) % UNWIND_SKIP_FRAMES;
}

/* A signature fills a return address above the bits that addresses have, which may be as few as 39. */
static inline uintptr_t without_signature(uintptr_t address)
{
#if defined(__aarch64__)
    register uintptr_t link __asm__("x30") = address;
    __asm__("hint #7" : "+r"(link)); /* xpaclri, which does nothing on a processor that signs nothing */
    address = link;
#endif
    return address;
}

/* The fast path of unwind_to_program: one step outwards, if it has led from this very call to the program before. */
ALWAYS_INLINE bool unwind_try_to_skip(const struct unwinder *unwinder, uintptr_t *address, uintptr_t *sp)
{
    const struct skip_frame *skip_frame = &unwinder->skip_frames[unwind_skip_frame_index(*address)];
    if (skip_frame->address != *address || skip_frame->frame_size == 0)
        return false;
    if (skip_frame->by_record && ((const uintptr_t *)*sp)[-2] + FRAME_RECORD_SIZE != *sp + skip_frame->frame_size)
        return false;
    *sp += skip_frame->frame_size;
    *address = without_signature(((const uintptr_t *)*sp)[-1]);
    return true;
}

/* The innermost site outside the runtime, or else the innermost. */
const struct site *unwind_to_program(const struct call_frame *caller, struct unwinder *unwinder);

struct trace {
    uint32_t depth;
    bool cut;
    uint32_t sites[WIRE_MAX_STACK_DEPTH];
};

void unwind_trace(const struct call_frame *caller, struct unwinder *unwinder, struct trace *trace);

#endif
