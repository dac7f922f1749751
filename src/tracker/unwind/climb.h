/* One step of a walk, from a frame to its caller's. It reads only memory that it has found to be readable. */
#ifndef TRACKER_UNWIND_CLIMB_H
#define TRACKER_UNWIND_CLIMB_H

#include "tracker/unwind/unwind.h"

/* A fiber or a signal handler brings the thread to another stack, of which only the present page is known. */
static inline struct stack_span climb_begin(const struct call_frame *frame, const struct unwinder *unwinder)
{
    const uintptr_t innermost = frame->sp - sizeof(uintptr_t);
    if (LIKELY(unwinder && innermost >= unwinder->span.start && innermost < unwinder->span.end))
        return unwinder->span;
    const uintptr_t page = innermost & ~(os_page_size() - 1);
    return (struct stack_span){page, page + os_page_size()};
}

/* The slow parts of `climb`. */
bool climb_extend_span(struct stack_span *span, uintptr_t lowest, uintptr_t end);
bool climb_by_rules(struct call_frame *frame, const struct frame_rules *rules, struct stack_span *span);

/* A caller's frame lies above its callee's, and the span never begins above the frame. */
ALWAYS_INLINE bool climb(struct call_frame *frame, const struct site *site, struct step step, struct stack_span *span)
{
    if (UNLIKELY(step.base == STEP_BY_RULES)) {
        struct call_frame copy = *frame; /* so that the frame can stay in registers */
        const bool climbed = climb_by_rules(&copy, &site->rules, span);
        *frame = copy;
        return climbed;
    }
    const uintptr_t sp = (step.base == STEP_FROM_SP ? frame->sp : frame->fp) + step.size;
    const uintptr_t lowest = sp - (step.saved_fp ? (uintptr_t)-step.saved_fp : sizeof sp);
    if (step.base < STEP_FROM_SP || lowest < frame->sp || lowest >= sp || (sp | lowest) % sizeof sp != 0 ||
        (UNLIKELY(sp > span->end) && !climb_extend_span(span, lowest, sp)))
        return false;
    frame->address = without_signature(((const uintptr_t *)sp)[-1]);
    frame->fp = step.saved_fp ? *(const uintptr_t *)lowest : frame->fp;
    frame->sp = sp;
    return frame->address != 0;
}

/* The function that starts a thread says so in its rules, or clears the frame pointer. */
static inline bool climb_is_at_start(const struct call_frame *frame, struct step step)
{
    return step.base == STEP_LAST || (step.base == STEP_FROM_FP && frame->fp == 0);
}

#endif
