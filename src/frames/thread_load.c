#include "frames/thread_load.h"

#include "base/bounds.h"

static struct thread_load *thread_load_at(struct thread_loads *loads, uint32_t track, const char *thread)
{
    while (loads->count <= track)
        loads->tracks[loads->count++] = (struct thread_load){.asleep = UNAVAILABLE};
    loads->tracks[track].thread = thread;
    return &loads->tracks[track];
}

static void take_out_sleep(struct thread_load *load, int64_t blocked)
{
    if (blocked == UNAVAILABLE)
        return;
    load->asleep = smaller(bounded(blocked - load->waiting), load->busy);
    load->busy -= load->asleep;
}

void thread_loads_of(const struct timing *timing, const struct frame_stats *frame, struct thread_loads *loads)
{
    loads->count = 0;
    if (frame->track != 0)
        thread_load_at(loads, frame->track, frame->thread);
    for (size_t i = 0; i < frame->scope_count; i++) {
        const struct frame_scope *scope = &frame->scopes[i];
        struct thread_load *load = thread_load_at(loads, scope->track, scope->thread);
        int64_t *sum = scope_waits(timing, scope) ? &load->waiting : &load->busy;
        *sum = bounded(*sum + scope->own_time);
        load->calls = bounded(load->calls + scope->calls);
        if (scope->parent == NO_PARENT)
            load->bytes = frame->open ? UNAVAILABLE : bounded(load->bytes + bounded(scope->bytes));
    }
    for (size_t track = 0; track < loads->count; track++) {
        struct thread_load *load = &loads->tracks[track];
        load->outside = bounded(frame->length - load->busy - load->waiting);
        load->busy += track == frame->track && load->thread ? load->outside : 0;
    }
    if (frame->track != 0)
        take_out_sleep(&loads->tracks[frame->track], activity_log_blocked_in(timing->activity, frame));
}

uint32_t frame_command_around(const struct timing *timing, const struct frame_stats *frame, uint32_t scope)
{
    for (size_t depth = 0; scope != NO_PARENT && depth <= WIRE_MAX_DEPTH; depth++, scope = frame->scopes[scope].parent)
        if (scope_is_command(timing, &frame->scopes[scope]))
            return scope;
    return NO_PARENT;
}

bool frame_runs_in(const struct frame_stats *frame, size_t scope)
{
    bool innermost = frame->scopes[scope].running;
    for (size_t i = scope + 1; innermost && i < frame->scope_count; i++)
        innermost = !frame->scopes[i].running || frame->scopes[i].parent != scope;
    return innermost;
}
