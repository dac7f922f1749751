#include "tracker/unwind/unwind.h"

#include "tracker/unwind/climb.h"

enum { MAX_RUNTIME_FRAMES = 32, MAX_SKIP_FRAMES_TO_LEARN = 4 };

const struct site *unwind_to_program(const struct call_frame *caller, struct unwinder *unwinder)
{
    struct site *const innermost = sites_find(caller->address), *site = innermost;
    if (!site->in_runtime)
        return site;

    struct call_frame frame = *caller;
    struct stack_span span = climb_begin(&frame, unwinder);
    struct skip_frame skip_frames[MAX_SKIP_FRAMES_TO_LEARN];
    size_t count = 0;
    bool in_chain = true; /* of frame records, which begins with the hook's */
    for (int depth = 0; site->in_runtime; depth++) {
        const struct step step = sites_step(site);
        const struct call_frame before = frame;
        if (depth == MAX_RUNTIME_FRAMES || !climb(&frame, site, step, &span))
            return innermost;
        in_chain &= step.base == STEP_FROM_FP && step.size == FRAME_RECORD_SIZE;
        if ((step.base == STEP_FROM_SP || in_chain) && count < MAX_SKIP_FRAMES_TO_LEARN)
            skip_frames[count++] = (struct skip_frame){before.address, (uint32_t)(frame.sp - before.sp), in_chain};
        site = sites_find_caller(site, frame.address);
    }
    /* Only a walk that has arrived in a module shows that its steps are sound. */
    for (size_t i = 0; unwinder && !site->is_generated && i < count; i++)
        unwinder->skip_frames[unwind_skip_frame_index(skip_frames[i].address)] = skip_frames[i];
    return site;
}

void unwind_trace(const struct call_frame *caller, struct unwinder *unwinder, struct trace *trace)
{
    struct call_frame frame = *caller;
    struct site *site = NULL;
    struct step step;
    struct stack_span span = climb_begin(&frame, unwinder);
    for (trace->depth = 0;;) {
        site = sites_find_caller(site, frame.address);
        trace->sites[trace->depth++] = site->id;
        step = sites_step(site);
        if (trace->depth == WIRE_MAX_STACK_DEPTH || !climb(&frame, site, step, &span))
            break;
    }
    trace->cut = !climb_is_at_start(&frame, step);
    /* A walk that broke off may have strayed past the top of its stack, into memory that can be unmapped. */
    const bool broke_off = trace->cut && trace->depth < WIRE_MAX_STACK_DEPTH;
    if (unwinder && !broke_off)
        unwinder->span = span;
}
