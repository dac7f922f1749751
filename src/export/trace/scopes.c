#include "base/bounds.h"
#include "base/order.h"
#include "base/xalloc.h"
#include "export/trace/events.h"
#include "frames/open_scopes.h"

#include <stdlib.h>

/* Without these markers, a thread would seem to have been idle. */
static void add_gaps(struct events *events, const struct span_list *spans)
{
    int64_t next_ordinal[WIRE_MAX_TRACKS] = {0};
    for (const struct span *span = spans->items; span < spans->items + spans->count; span++) {
        if (span->running)
            continue;
        const int64_t expected = next_ordinal[span->track];
        next_ordinal[span->track] = span->ordinal + 1;
        if (span->ordinal > expected)
            trace_add(events,
                      &(struct event){.phase = 'i',
                                      .name = "Scopes are missing before this",
                                      .category = "gap",
                                      .track = FRAME_TRACK + span->track,
                                      .time = span->end,
                                      .args = json_pack("{so}", "scopes", json_integer(span->ordinal - expected))});
    }
}

/* A parent's path has a lower id than its child's. */
static int outermost_first(const void *left, const void *right)
{
    const struct span *a = left, *b = right;
    if (a->track != b->track)
        return a->track - b->track;
    return a->begin != b->begin ? COMPARE(a->begin, b->begin)
           : a->end != b->end   ? COMPARE(b->end, a->end)
                                : a->path - b->path;
}

static bool has_flow(const struct span *span)
{
    return span->queued != 0 && span->queue_track != 0;
}

/* Perfetto ends a flow in the innermost slice that has begun, so nothing inside a command may share its first tick.
 * The host's spans nest already. A span from a damaged file is cut off where the span around it ends. */
static void fit_inside(struct span *span, const struct span *around)
{
    const int64_t earliest = around->begin + (has_flow(around) ? TRACE_TICK : 0);
    span->end = smaller(span->end, around->end);
    if (earliest >= around->end)
        span->end = span->begin = around->begin;
    else
        span->begin = larger(span->begin, earliest);
    span->end = larger(span->end, span->begin);
}

/* Rounds and sorts the spans, and gives each the index of the span around it, or NO_PARENT. */
static void make_nested(const struct events *events, struct span_list *spans, uint32_t *parents)
{
    struct span *items = spans->items;
    for (size_t i = 0; i < spans->count; i++) {
        items[i].begin = trace_round(events, items[i].begin);
        items[i].end = trace_round(events, items[i].end);
    }
    qsort(items, spans->count, sizeof *items, outermost_first);
    for (uint32_t i = 0; i < spans->count; i++) {
        uint32_t around = i > 0 && items[i - 1].track == items[i].track ? i - 1 : NO_PARENT;
        while (around != NO_PARENT && items[around].end <= items[i].begin)
            around = parents[around];
        parents[i] = around;
        if (around != NO_PARENT)
            fit_inside(&items[i], &items[around]);
    }
}

/* Most have none, so that a viewer which tells slices apart by their arguments can add them up. */
static json_t *slice_args(const struct timing *timing, const struct span *span)
{
    if (timing_stat(timing, span->path)->kind != WIRE_STAT_COMMAND)
        return span->running ? json_pack("{sb}", "running", true) : NULL;
    const struct origin_chain chain = timing_chain(timing, span->path);
    const struct command_origin *first = chain.first_cause;
    const struct place_text cause = first ? timing_place(timing, first->thread, first->path) : (struct place_text){""};
    return json_pack("{ss* ss* ss* so* so*}", "detail", json_optional(span->detail), "from", json_optional(cause.text),
                     "phase", json_optional(chain.phase), "queue_ms",
                     optional_milliseconds(span->queued != 0 ? larger(span->begin - span->queued, 0) : UNAVAILABLE),
                     "running", span->running ? json_true() : NULL);
}

static void add_slice(struct events *events, const struct timing *timing, const struct span *span)
{
    const struct stat_info *stat = timing_stat(timing, span->path);
    trace_add(events, &(struct event){.phase = 'X',
                                      .name = stat->name,
                                      .category = timing->groups[stat->group].name,
                                      .track = FRAME_TRACK + span->track,
                                      .time = span->begin,
                                      .end = span->end,
                                      .args = slice_args(timing, span)});
}

struct scopes {
    struct events *events;
    const struct timing *timing;
    struct span_list *spans;
    const uint32_t *parents;
    struct empty_slice {
        int64_t time;
        uint32_t path;
    } flow_starts[WIRE_MAX_TRACKS]; /* the latest of each track, while no other empty slice has followed it */
};

/* The index of the innermost slice that covers that tick of the track, or NO_PARENT. */
static uint32_t slice_at(const struct scopes *scopes, uint32_t track, int64_t time)
{
    const struct span *items = scopes->spans->items;
    const size_t begun = PARTITION_POINT(i, scopes->spans->count,
                                         items[i].track < track || (items[i].track == track && items[i].begin <= time));
    uint32_t at = begun > 0 && items[begun - 1].track == track ? (uint32_t)begun - 1 : NO_PARENT;
    while (at != NO_PARENT && items[at].end <= time)
        at = scopes->parents[at];
    return at;
}

static uint32_t path_at(const struct scopes *scopes, uint32_t track, int64_t time)
{
    const uint32_t at = slice_at(scopes, track, time);
    return at != NO_PARENT ? scopes->spans->items[at].path : 0;
}

static int64_t queue_tick(const struct scopes *scopes, const struct span *command)
{
    return smaller(trace_round(scopes->events, command->queued), command->begin);
}

/* Rounding can leave a producer no tick of its own between the scope inside it that ended and whatever came next. That
 * scope then gives up its last tick. */
static void make_room_for_flow(const struct scopes *scopes, const struct span *command)
{
    struct span *items = scopes->spans->items;
    const int64_t time = queue_tick(scopes, command);
    if (path_at(scopes, command->queue_track, time) == command->queue_path)
        return;
    const uint32_t inner = slice_at(scopes, command->queue_track, time - TRACE_TICK);
    uint32_t producer = inner;
    while (producer != NO_PARENT && items[producer].path != command->queue_path && items[producer].end == time)
        producer = scopes->parents[producer];
    if (producer == NO_PARENT || items[producer].path != command->queue_path)
        return;
    for (uint32_t at = inner; at != producer; at = scopes->parents[at])
        items[at].end -= TRACE_TICK;
}

/* Perfetto starts a flow in the slice that began last on the thread, even if that has ended. So each starts in an
 * instant, which is an empty slice to Perfetto, and names its producer if it does not lie directly in it. speedscope
 * skips instants, whereas it would trip over an empty slice at another's first tick. Returns the instant's time. */
static int64_t add_flow_start(struct scopes *scopes, const struct span *command)
{
    const uint32_t track = command->queue_track, path = command->queue_path;
    int64_t time = queue_tick(scopes, command);
    /* In the same tick the producer may have ended, or begun another scope. */
    if (path_at(scopes, track, time) != path && path_at(scopes, track, time - TRACE_TICK) == path)
        time -= TRACE_TICK;
    struct empty_slice *latest = &scopes->flow_starts[track];
    if (latest->time == time && latest->path == path)
        return time;
    *latest = (struct empty_slice){time, path};
    const bool in_producer = path == 0 || path_at(scopes, track, time) == path;
    json_t *args = in_producer ? NULL : json_pack("{ss}", "in", timing_place(scopes->timing, "", path).text);
    trace_add(scopes->events, &(struct event){.phase = 'i',
                                              .name = "(queued)",
                                              .category = "queue",
                                              .track = FRAME_TRACK + track,
                                              .time = time,
                                              .args = args});
    return time;
}

static bool is_empty(const struct span *span)
{
    return span->end == span->begin;
}

static void add_flow(struct scopes *scopes, const struct span *command)
{
    struct event flow = {.phase = 's',
                         .name = timing_stat(scopes->timing, command->path)->name,
                         .category = "queue",
                         .track = FRAME_TRACK + command->queue_track,
                         .time = add_flow_start(scopes, command),
                         .id = ++scopes->events->last_id};
    trace_add(scopes->events, &flow);
    if (is_empty(command)) {
        add_slice(scopes->events, scopes->timing, command);
        scopes->flow_starts[command->track] = (struct empty_slice){0};
    }
    flow.phase = 'f';
    flow.track = FRAME_TRACK + command->track;
    flow.time = command->begin;
    trace_add(scopes->events, &flow);
}

/* A command's path has a lower id than those of the commands that it queues. */
static int flow_order(const void *left, const void *right)
{
    const struct span *a = *(const struct span *const *)left, *b = *(const struct span *const *)right;
    return is_empty(a) != is_empty(b) ? is_empty(a) - is_empty(b)
           : a->queued != b->queued   ? COMPARE(a->queued, b->queued)
           : a->path != b->path       ? a->path - b->path
                                      : COMPARE(a, b);
}

static void add_flows(struct scopes *scopes)
{
    const struct span_list *spans = scopes->spans;
    const struct span **commands = xalloc(spans->count, sizeof(const struct span *));
    size_t count = 0;
    for (const struct span *span = spans->items; span < spans->items + spans->count; span++)
        if (has_flow(span))
            commands[count++] = span;
    qsort(commands, count, sizeof(const struct span *), flow_order);
    for (size_t i = 0; i < count; i++)
        add_flow(scopes, commands[i]);
    free((void *)commands);
}

/* Of the events of one tick, Perfetto takes the slices that have a length first, and the rest in the order of the file.
 * So an empty slice is written only after the flows that it would otherwise catch. */
static void add_slices_and_flows(struct scopes *scopes)
{
    const struct span *first = scopes->spans->items, *end = first + scopes->spans->count;
    for (const struct span *span = first; span < end; span++)
        if (has_flow(span))
            make_room_for_flow(scopes, span);
    for (const struct span *span = first; span < end; span++)
        if (!is_empty(span))
            add_slice(scopes->events, scopes->timing, span);
    add_flows(scopes);
    for (const struct span *span = first; span < end; span++)
        if (is_empty(span) && !has_flow(span))
            add_slice(scopes->events, scopes->timing, span);
}

void trace_scopes(struct events *events, const struct timing *timing, struct span_list *spans)
{
    span_list_sort(spans);
    open_scopes_add_spans(spans, timing);
    if (spans->count == 0)
        return;
    for (uint32_t track = 1; track < WIRE_MAX_TRACKS; track++)
        if (spans->tracks[track].thread)
            trace_name_track(events, FRAME_TRACK + track, spans->tracks[track].thread);
    uint32_t *parents = xalloc(spans->count, sizeof *parents);
    make_nested(events, spans, parents);
    add_slices_and_flows(&(struct scopes){.events = events, .timing = timing, .spans = spans, .parents = parents});
    free(parents);
    span_list_sort(spans);
    add_gaps(events, spans); /* last, as Perfetto takes an instant for an empty slice */
}
