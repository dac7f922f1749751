#include "frames/open_scopes.h"

#include "base/bounds.h"

/* Where one track's spans are in the list. */
struct span_range {
    size_t first, end;
};

static bool lies_within(const struct timing *timing, uint32_t path, uint32_t outer)
{
    for (size_t depth = 0; path > outer && depth <= WIRE_MAX_DEPTH; depth++)
        if ((path = timing->paths[path].parent) == outer)
            return true;
    return false;
}

/* The open frame has the sum of the scope's calls, so the running call's time is that less the finished calls'. Gives
 * -1 if the call has ended since. */
static int64_t running_time(const struct span_list *list, struct span_range track, const struct frame_stats *frame,
                            const struct frame_scope *scope)
{
    int64_t time = scope->time;
    for (size_t i = track.end; i > track.first && list->items[i - 1].end > frame_begin(frame); i--) {
        const struct span *span = &list->items[i - 1];
        if (span->path == scope->path && span->end > frame->end)
            return -1;
        if (span->path == scope->path)
            time = larger(time - (span->end - larger(span->begin, frame_begin(frame))), 0);
    }
    return time;
}

/* The scope began before the spans inside it, even in an earlier frame, and after the last span outside it. */
static int64_t fit_begin(const struct span_list *list, struct span_range track, const struct timing *timing,
                         uint32_t path, int64_t begin)
{
    int64_t latest = INT64_MAX;
    size_t i = track.end;
    for (; i > track.first && lies_within(timing, list->items[i - 1].path, path); i--)
        latest = smaller(latest, list->items[i - 1].begin);
    return smaller(larger(begin, i > track.first ? list->items[i - 1].end : 0), latest);
}

void open_scopes_add_spans(struct span_list *list, const struct timing *timing)
{
    const struct frame_stats *frame = timing->open;
    struct span_range tracks[WIRE_MAX_TRACKS] = {0};
    int64_t outer_begin[WIRE_MAX_TRACKS] = {0};
    for (size_t i = 0; i < list->count; i++) {
        struct span_range *track = &tracks[list->items[i].track];
        *track = (struct span_range){.first = track->end > 0 ? track->first : i, .end = i + 1};
    }
    for (size_t i = 0; frame && i < frame->scope_count; i++) {
        const struct frame_scope *scope = &frame->scopes[i];
        const struct span_range track = tracks[scope->track];
        const int64_t time = scope->running ? running_time(list, track, frame, scope) : -1;
        if (time < 0)
            continue;
        struct span span = {
            .track = (uint16_t)scope->track, .path = (uint16_t)scope->path, .running = true, .detail = ""};
        span.begin = larger(fit_begin(list, track, timing, scope->path, frame->end - time), outer_begin[scope->track]);
        span.end = larger(larger(frame->end, span.begin), track.end > 0 ? list->items[track.end - 1].end : 0);
        outer_begin[scope->track] = span.begin;
        span_list_name(list, scope->track, scope->thread);
        span_list_add(list, &span);
    }
}
