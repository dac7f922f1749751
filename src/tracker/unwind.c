#include "tracker/unwind.h"

#include "tracker/os.h"

enum { MAX_RUNTIME_FRAMES = 32, MAX_PAGES_TO_PROBE = 16 };

/* The top bits of a return address may hold a signature or a tag. */
#define ADDRESS_MASK ((uintptr_t)(UINT64_MAX >> 16))

/* A fiber or a signal handler brings the thread to another stack, of which only the present page is known. */
static struct stack_span begin(const struct frame *frame, const struct stack_span *own)
{
    const uintptr_t innermost = frame->sp - sizeof(uintptr_t);
    if (LIKELY(innermost >= own->start && innermost < own->end))
        return *own;
    const uintptr_t page = innermost & ~(os_page_size() - 1);
    return (struct stack_span){page, page + os_page_size()};
}

/* Past a very large frame, the span starts again where it is needed. */
static __attribute__((noinline)) bool extend(struct stack_span *span, uintptr_t lowest, uintptr_t end)
{
    const size_t page = os_page_size();
    if (lowest > span->end && lowest - span->end > MAX_PAGES_TO_PROBE * page)
        span->start = span->end = lowest & ~(page - 1);
    for (; span->end < end; span->end += page)
        if (!os_is_readable((void *)span->end))
            return false;
    return true;
}

/* A caller's frame always lies above its callee's, so a walk ends. */
static inline bool climb(struct frame *frame, struct step step, struct stack_span *span)
{
    const uintptr_t sp = (step.base == STEP_FROM_SP ? frame->sp : frame->fp) + step.size;
    const uintptr_t lowest = sp - (step.saved_fp ? (uintptr_t)-step.saved_fp : sizeof sp);
    if (step.base < STEP_FROM_SP || lowest < frame->sp || lowest >= sp || (sp | lowest) % sizeof sp != 0 ||
        (UNLIKELY(sp > span->end) && !extend(span, lowest, sp)))
        return false;
    frame->address = ((const uintptr_t *)sp)[-1] & ADDRESS_MASK;
    frame->fp = step.saved_fp ? *(const uintptr_t *)lowest : frame->fp;
    frame->sp = sp;
    return frame->address != 0;
}

const struct site *unwind_to_program(const struct frame *caller, const struct stack_span *own)
{
    struct site *const innermost = sites_find(caller->address), *site = innermost;
    struct frame frame = *caller;
    struct stack_span span = begin(&frame, own);
    for (int depth = 0; site->in_runtime; depth++) {
        if (depth == MAX_RUNTIME_FRAMES || !climb(&frame, sites_step(site), &span))
            return innermost;
        site = sites_find(frame.address);
    }
    return site;
}

void unwind_trace(const struct frame *caller, struct stack_span *own, struct trace *trace)
{
    struct frame frame = *caller;
    struct step step;
    struct stack_span span = begin(&frame, own);
    trace->depth = 0;
    do {
        struct site *site = sites_find(frame.address);
        trace->sites[trace->depth++] = site->id;
        step = sites_step(site);
    } while (trace->depth < WIRE_MAX_STACK_DEPTH && climb(&frame, step, &span));
    /* Any other walk may have strayed past the top of its stack, into memory that can be unmapped before the next. */
    trace->cut = step.base != STEP_LAST;
    if (!trace->cut)
        *own = span;
}
