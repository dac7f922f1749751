#include "tracker/unwind/unwind.h"

#include "tracker/unwind/registers.h"

enum { MAX_RUNTIME_FRAMES = 32, MAX_PAGES_TO_PROBE = 16, MAX_SKIP_FRAMES_TO_LEARN = 4 };

/* A fiber or a signal handler brings the thread to another stack, of which only the present page is known. */
static struct stack_span begin(const struct call_frame *frame, const struct unwinder *unwinder)
{
    const uintptr_t innermost = frame->sp - sizeof(uintptr_t);
    if (LIKELY(unwinder && innermost >= unwinder->span.start && innermost < unwinder->span.end))
        return unwinder->span;
    const uintptr_t page = innermost & ~(os_page_size() - 1);
    return (struct stack_span){page, page + os_page_size()};
}

/* Past a very large frame, or if it is empty, the span starts again where it is needed. */
static NEVER_INLINE bool extend(struct stack_span *span, uintptr_t lowest, uintptr_t end)
{
    const size_t page = os_page_size();
    if (span->start == span->end || (lowest > span->end && lowest - span->end > MAX_PAGES_TO_PROBE * page))
        span->start = span->end = lowest & ~(page - 1);
    for (; span->end < end; span->end += page)
        if (!os_is_readable((void *)span->end))
            return false;
    return true;
}

static NEVER_INLINE bool climb_by_rules(struct call_frame *frame, const struct frame_rules *rules,
                                        struct stack_span *span)
{
    if (!registers_climb(frame, rules, span))
        return false;
    if (rules->kind == FRAME_SIGNAL && (frame->sp < span->start || frame->sp > span->end))
        *span = (struct stack_span){0};
    return true;
}

/* A caller's frame lies above its callee's, and the span never begins above the frame. */
static inline bool climb(struct call_frame *frame, const struct site *site, struct step step, struct stack_span *span)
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
        (UNLIKELY(sp > span->end) && !extend(span, lowest, sp)))
        return false;
    frame->address = without_signature(((const uintptr_t *)sp)[-1]);
    frame->fp = step.saved_fp ? *(const uintptr_t *)lowest : frame->fp;
    frame->sp = sp;
    return frame->address != 0;
}

const struct site *unwind_to_program(const struct call_frame *caller, struct unwinder *unwinder)
{
    struct site *const innermost = sites_find(caller->address), *site = innermost;
    if (!site->in_runtime)
        return site;

    struct call_frame frame = *caller;
    struct stack_span span = begin(&frame, unwinder);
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
        site = sites_find(frame.address);
    }
    /* Only a walk that has arrived in a module shows that its steps are sound. */
    for (size_t i = 0; unwinder && site->id != 0 && i < count; i++)
        unwinder->skip_frames[unwind_skip_frame_index(skip_frames[i].address)] = skip_frames[i];
    return site;
}

static void add_probe(struct stack_probes *probes, uintptr_t slot)
{
    probes->items[probes->count++] = (struct stack_probe){(const uintptr_t *)slot, *(const uintptr_t *)slot};
}

/* `fp_slot` is where the frame pointer was last loaded from, or 0. Mostly that register holds other data, which must
 * not count: so its slot is a probe only when a step goes by it. */
static void note_step(struct stack_probes *probes, struct step step, uintptr_t sp_after, uintptr_t *fp_slot)
{
    if (step.base == STEP_FROM_FP && *fp_slot)
        add_probe(probes, *fp_slot);
    probes->need_fp |= step.base == STEP_FROM_FP && !*fp_slot;
    add_probe(probes, sp_after - sizeof(uintptr_t));
    if (step.saved_fp)
        *fp_slot = sp_after - (uintptr_t)-step.saved_fp;
}

/* The function that starts a thread clears the frame pointer. */
static bool ends_chain_of_records(const struct call_frame *frame, struct step step)
{
    return step.base == STEP_FROM_FP && frame->fp == 0;
}

void unwind_trace(const struct call_frame *caller, struct unwinder *unwinder, struct trace *trace,
                  struct stack_probes *probes)
{
    struct call_frame frame = *caller;
    struct step step;
    struct stack_span span = begin(&frame, unwinder);
    uintptr_t fp_slot = 0;
    for (trace->depth = 0;;) {
        struct site *site = sites_find(frame.address);
        trace->sites[trace->depth++] = site->id;
        step = sites_step(site);
        if (trace->depth == WIRE_MAX_STACK_DEPTH || !climb(&frame, site, step, &span))
            break;
        if (probes && UNLIKELY(step.base == STEP_BY_RULES)) {
            probes->count = 0;
            probes = NULL;
        }
        if (probes)
            note_step(probes, step, frame.sp, &fp_slot);
    }
    trace->cut = step.base != STEP_LAST && !ends_chain_of_records(&frame, step);
    /* A walk that broke off may have strayed past the top of its stack, into memory that can be unmapped. */
    const bool broke_off = trace->cut && trace->depth < WIRE_MAX_STACK_DEPTH;
    if (unwinder && !broke_off)
        unwinder->span = span;
    if (probes && broke_off && step.base != STEP_UNKNOWN)
        probes->count = 0;
}
