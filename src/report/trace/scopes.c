#include "base/mem.h"
#include "model/timing/running.h"
#include "report/trace/events.h"
#include "sample/reader.h"

#include <stdlib.h>

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/* Without these, a thread would seem to have been idle. */
static void add_gaps(struct events *events, const struct span_list *spans)
{
    for (size_t i = 0; i < spans->count; i++) {
        const struct span *span = &spans->items[i];
        const int64_t expected = i > 0 && span[-1].lane == span->lane ? span[-1].ordinal + 1 : 0;
        if (span->ordinal > expected)
            trace_add(events,
                      &(struct event){.phase = 'i',
                                      .name = "Scopes are missing before this",
                                      .category = "gap",
                                      .track = FRAME_TRACK + span->lane,
                                      .time = span->end,
                                      .args = json_pack("{so}", "scopes", json_integer(span->ordinal - expected))});
    }
}

/* A parent's path has a lower id than its child's. */
static int outermost_first(const void *left, const void *right)
{
    const struct span *a = left, *b = right;
    if (a->lane != b->lane)
        return a->lane - b->lane;
    return a->begin != b->begin ? COMPARE(a->begin, b->begin)
           : a->end != b->end   ? COMPARE(b->end, a->end)
                                : a->path - b->path;
}

static int by_place_and_begin(const void *left, const void *right)
{
    const struct span *a = left, *b = right;
    return a->lane != b->lane   ? a->lane - b->lane
           : a->path != b->path ? a->path - b->path
                                : COMPARE(a->begin, b->begin);
}

/* The host's spans nest already. One from a damaged file is cut off where the span around it ends. */
static bool make_nested(const struct events *events, struct span_list *spans)
{
    int64_t *ends = mem_resize(NULL, spans->count * sizeof *ends);
    if (!ends)
        return false;
    for (size_t i = 0; i < spans->count; i++) {
        spans->items[i].begin = trace_round(events, spans->items[i].begin);
        spans->items[i].end = trace_round(events, spans->items[i].end);
    }
    qsort(spans->items, spans->count, sizeof *spans->items, outermost_first);
    for (size_t i = 0, depth = 0; i < spans->count; i++) {
        struct span *span = &spans->items[i];
        while (depth > 0 && (ends[depth - 1] <= span->begin || span[-1].lane != span->lane))
            depth--;
        span->end = depth > 0 ? smaller(span->end, ends[depth - 1]) : span->end;
        ends[depth++] = span->end;
    }
    mem_free(ends);
    return true;
}

/* Most have none, so that a viewer which tells slices apart by their arguments can add them up. */
static json_t *slice_args(const struct timing *timing, const struct span *span)
{
    if (timing_stat(timing, span->path)->kind != WIRE_STAT_COMMAND)
        return span->running ? json_pack("{sb}", "running", true) : NULL;
    const struct origin_chain chain = timing_chain(timing, span->path);
    const struct timed_origin *first = chain.count > 0 ? chain.links[chain.count - 1] : NULL;
    const struct place_text cause = first ? timing_place(timing, first->thread, first->path) : (struct place_text){""};
    return json_pack("{ss* ss* ss* so* so*}", "detail", optional_string(span->detail), "from",
                     optional_string(cause.text), "phase", optional_string(chain.phase), "queue_ms",
                     optional_milliseconds(span->queued != 0 ? larger(span->begin - span->queued, 0) : UNAVAILABLE),
                     "running", span->running ? json_true() : NULL);
}

static void add_slice(struct events *events, const struct timing *timing, const struct span *span)
{
    const struct timed_stat *stat = timing_stat(timing, span->path);
    trace_add(events, &(struct event){.phase = 'X',
                                      .name = stat->name,
                                      .category = timing->groups[stat->group].name,
                                      .track = FRAME_TRACK + span->lane,
                                      .time = span->begin,
                                      .end = span->end,
                                      .args = slice_args(timing, span)});
}

/* The span that has the lane and the path of `point`, and holds its beginning; or NULL. */
static const struct span *find_around(const struct span_list *spans, const struct span *point)
{
    size_t low = 0, high = spans->count;
    while (low < high) {
        const size_t middle = low + (high - low) / 2;
        if (by_place_and_begin(&spans->items[middle], point) <= 0)
            low = middle + 1;
        else
            high = middle;
    }
    const struct span *span = low > 0 ? &spans->items[low - 1] : NULL;
    return span && span->lane == point->lane && span->path == point->path && span->end >= point->begin ? span : NULL;
}

/* A flow must start in a slice, so a producer that was in no scope, or whose scope is not kept, gets a stand-in. */
static void add_stand_in(struct events *events, const struct timing *timing, const struct span *point)
{
    const struct place_text place = timing_place(timing, "", point->path);
    trace_add(events, &(struct event){.phase = 'X',
                                      .name = "(queued)",
                                      .category = "queue",
                                      .track = FRAME_TRACK + point->lane,
                                      .time = point->begin,
                                      .end = point->begin,
                                      .args = point->path != 0 ? json_pack("{ss}", "in", place.text) : NULL});
}

static void add_flows(struct events *events, const struct timing *timing, struct span_list *spans)
{
    struct span stand_in = {0};
    qsort(spans->items, spans->count, sizeof *spans->items, by_place_and_begin);
    for (const struct span *command = spans->items; command < spans->items + spans->count; command++) {
        if (command->queued == 0 || command->queue_lane == 0)
            continue;
        const struct span point = {
            .lane = command->queue_lane, .path = command->queue_path, .begin = trace_round(events, command->queued)};
        const struct span *producer = find_around(spans, &point);
        if (!producer && by_place_and_begin(&point, &stand_in) != 0) {
            stand_in = point;
            add_stand_in(events, timing, &point);
        }
        struct event flow = {.phase = 's',
                             .name = timing_stat(timing, command->path)->name,
                             .category = "queue",
                             .track = FRAME_TRACK + point.lane,
                             .time = point.begin,
                             .id = ++events->last_id};
        if (producer) /* its very end belongs to the next slice */
            flow.time = larger(smaller(point.begin, producer->end - TRACE_TICK), producer->begin);
        trace_add(events, &flow);
        flow.phase = 'f';
        flow.track = FRAME_TRACK + command->lane;
        flow.time = command->begin;
        trace_add(events, &flow);
    }
}

void trace_scopes(struct events *events, const struct timing *timing, struct span_list *spans)
{
    span_list_sort(spans);
    add_gaps(events, spans);
    events->out->failed |= !running_add_spans(spans, timing) || (spans->count > 0 && !make_nested(events, spans));
    if (spans->count == 0 || events->out->failed)
        return;
    for (uint32_t lane = 1; lane < WIRE_MAX_LANES; lane++)
        if (spans->lanes[lane].thread)
            trace_name_track(events, FRAME_TRACK + lane, spans->lanes[lane].thread);
    for (size_t i = 0; i < spans->count; i++)
        add_slice(events, timing, &spans->items[i]);
    add_flows(events, timing, spans);
}
