#include "export/trace/trace.h"

#include "base/bounds.h"
#include "base/iso_time.h"
#include "base/xalloc.h"
#include "export/trace/counters.h"
#include "source/range_source.h"
#include "source/source_demands.h"

#include <inttypes.h>
#include <stdlib.h>

#define MEMORY_INTERVAL (100 * MILLISECOND)

struct trace {
    struct source *source;
    struct source *memory_source; /* a duplicate, since a handle forgets the frames that it has given */
    int64_t memory_read_at;       /* by clock_now() */
    struct snapshot snapshot;
    struct counters counters;
    struct span_list spans;
};

struct trace *trace_new(struct source *source)
{
    struct trace *trace = xalloc(1, sizeof *trace);
    trace->source = source;
    return trace;
}

void trace_free(struct trace *trace)
{
    if (!trace)
        return;
    source_close(trace->memory_source);
    snapshot_free(&trace->snapshot);
    counters_free(&trace->counters);
    span_list_free(&trace->spans);
    free(trace);
}

enum read_result trace_read_past(struct trace *trace, struct error *error)
{
    source_want_past_code(trace->source, PAST_CODE_NOWHERE);
    const enum read_result result = source_next_past(trace->source, &trace->snapshot, error);
    if (result == READ_OK)
        counters_add(&trace->counters, &trace->snapshot, false);
    return result;
}

static bool catch_up(struct trace *trace, struct error *error)
{
    enum read_result result = READ_OK;
    while (result == READ_OK)
        result = trace_read_past(trace, error);
    return result == READ_END;
}

bool trace_follow(struct trace *trace, struct error *error)
{
    source_drain(trace->source);
    source_take_spans(trace->source, &trace->spans);
    if (clock_now() - trace->memory_read_at < MEMORY_INTERVAL)
        return true;
    trace->memory_read_at = clock_now();
    if (!trace->memory_source)
        trace->memory_source = source_duplicate(trace->source, error);
    if (!trace->memory_source || !catch_up(trace, error) ||
        !source_now_unnamed(trace->memory_source, &trace->snapshot, error))
        return false;
    counters_add(&trace->counters, &trace->snapshot, false);
    return true;
}

bool trace_is_full(const struct trace *trace)
{
    return trace->spans.count >= TRACE_MOST_SCOPES;
}

/* When tracking began, unless a log or the program before an exec tells of something earlier. */
static int64_t find_origin(const struct trace *trace, const struct demand_list *demands)
{
    int64_t origin = smaller(trace->counters.since, trace->snapshot.started > 0 ? trace->snapshot.started : INT64_MAX);
    for (size_t i = 0; i < demands->count; i++) {
        const struct demand *demand = demands->items[i];
        origin = smaller(origin, demand->began);
        for (size_t k = 0; k < demand->event_count; k++)
            origin = smaller(origin, demand->events[k].begin);
    }
    return larger(origin, 0);
}

static size_t add_marks(struct events *events, const struct source *source)
{
    size_t count = 0;
    const struct mark *marks = source_marks(source, &count);
    for (size_t i = 0; i < count; i++)
        trace_add(
            events,
            &(struct event){
                .phase = 'i', .name = marks[i].name, .category = "mark", .track = FRAME_TRACK, .time = marks[i].time});
    return count;
}

static void add_closing(struct buffer *out, int64_t origin, const struct trace_contents *contents)
{
    char time[ISO_TIME_SIZE];
    buffer_format(out,
                  "\n],\n\"displayTimeUnit\":\"ms\",\n\"otherData\":{\"format\":1,\"origin\":\"%s\","
                  "\"missing_scopes\":%" PRId64 ",\"missing_frames\":%" PRId64 "}}\n",
                  iso_time(time, origin), contents->missing_scopes, contents->missing_frames);
}

bool trace_write(struct trace *trace, struct buffer *out, struct trace_contents *contents, struct error *error)
{
    const struct snapshot *snapshot = &trace->snapshot;
    if (!catch_up(trace, error) || !source_now(trace->source, &trace->snapshot, error))
        return false;
    counters_add(&trace->counters, snapshot, true);
    source_take_spans(trace->source, &trace->spans);
    span_list_trim(&trace->spans, TRACE_MOST_SCOPES);

    struct demand_view demands = source_demand_view(trace->source, snapshot);
    demands.now = snapshot->time; /* or an old log's unfinished demands would reach to this day */
    struct events events = {
        .out = out, .pid = snapshot->pid > 0 ? snapshot->pid : 1, .origin = find_origin(trace, demands.list)};
    *contents = (struct trace_contents){.counters = trace->counters.names.count,
                                        .demands = demands.list->count,
                                        .missing_scopes = span_list_missing(&trace->spans),
                                        .damage = trace->spans.damage,
                                        .snapshot = snapshot};
    buffer_add_text(out, "{\"traceEvents\":[");
    trace_add(&events, &(struct event){.phase = 'M',
                                       .name = "process_name",
                                       .track = FRAME_TRACK,
                                       .args = json_pack("{ss}", "name", snapshot->program)});
    trace_demands(&events, &demands);
    const struct range *range = source_range(trace->source);
    const struct frame_counts frames =
        trace_frames(&events, source_timing(trace->source), snapshot->frames, range && range->from != RANGE_FROM_START);
    contents->frames = frames.drawn;
    contents->missing_frames = frames.missing;
    trace_scopes(&events, source_timing(trace->source), &trace->spans);
    contents->scopes = trace->spans.count;
    counters_write(&trace->counters, &events);
    contents->marks = add_marks(&events, trace->source);
    add_closing(out, events.origin, contents);
    return true;
}
