#include "tracker/unwind/climb.h"

#include "tracker/unwind/registers.h"

enum { MAX_PAGES_TO_PROBE = 16, LARGEST_GENERATED_FRAME = 4096 };

/* Past a very large frame, or if it is empty, the span starts again where it is needed. */
bool climb_extend_span(struct stack_span *span, uintptr_t lowest, uintptr_t end)
{
    const size_t page = os_page_size();
    if (span->start == span->end || (lowest > span->end && lowest - span->end > MAX_PAGES_TO_PROBE * page))
        span->start = span->end = lowest & ~(page - 1);
    for (; span->end < end; span->end += page)
        if (!os_is_readable((void *)span->end))
            return false;
    return true;
}

/* The register may hold any pointer, so it is followed only to a place just above, which is on the same stack. */
static bool climb_generated(struct call_frame *frame, struct stack_span *span)
{
    const uintptr_t record = frame->fp, end = record + FRAME_RECORD_SIZE;
    if (record - frame->sp > LARGEST_GENERATED_FRAME || record % sizeof record != 0 ||
        (end > span->end && !climb_extend_span(span, record, end)))
        return false;
    const uintptr_t *words = (const uintptr_t *)record;
    *frame = (struct call_frame){without_signature(words[1]), end, words[0]};
    return frame->address != 0;
}

bool climb_by_rules(struct call_frame *frame, const struct frame_rules *rules, struct stack_span *span)
{
    if (rules->kind == FRAME_GENERATED)
        return climb_generated(frame, span);
    if (!registers_climb(frame, rules, span))
        return false;
    if (rules->kind == FRAME_SIGNAL && (frame->sp < span->start || frame->sp > span->end))
        *span = (struct stack_span){0};
    return true;
}
