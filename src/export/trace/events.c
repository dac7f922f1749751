#include "export/trace/events.h"

#include "base/bounds.h"

#include <stdlib.h>

static int add_bytes(const char *bytes, size_t size, void *out)
{
    buffer_add(out, bytes, size);
    return 0;
}

int64_t trace_round(const struct events *events, int64_t time)
{
    time = larger(time, events->origin);
    return time - (time - events->origin) % TRACE_TICK;
}

static json_t *microseconds(int64_t time)
{
    const int64_t ticks = time / TRACE_TICK;
    return time % 1000 == 0 ? json_integer(time / 1000) : json_real((double)ticks * (TRACE_TICK / 1000.0));
}

void trace_add(struct events *events, const struct event *event)
{
    const int64_t time = trace_round(events, event->time);
    json_t *length = event->phase == 'X' ? microseconds(trace_round(events, event->end) - time) : NULL;
    const char *reach = event->phase != 'i' ? NULL : event->track == FRAME_TRACK ? "p" : "t";
    json_t *value = json_pack("{ss% ss ss* si si so so* so* ss* ss* so*}", "ph", &event->phase, (size_t)1, "name",
                              event->name, "cat", event->category, "pid", (int)events->pid, "tid", (int)event->track,
                              "ts", microseconds(time - events->origin), "dur", length, "id",
                              event->id != 0 ? json_integer(event->id) : NULL, "bp", event->phase == 'f' ? "e" : NULL,
                              "s", reach, "args", event->args);
    buffer_add_text(events->out, events->count++ > 0 ? ",\n" : "\n");
    if (json_dump_callback(value, add_bytes, events->out, JSON_COMPACT) != 0)
        abort(); /* a name was not safe text */
    json_decref(value);
}

void trace_name_track(struct events *events, uint32_t track, const char *name)
{
    struct event event = {.phase = 'M', .name = "thread_name", .track = track, .args = json_pack("{ss}", "name", name)};
    trace_add(events, &event);
    event.name = "thread_sort_index";
    event.args = json_pack("{si}", "sort_index", (int)track);
    trace_add(events, &event);
}

json_t *optional_integer(int64_t value)
{
    return value == UNAVAILABLE ? NULL : json_integer(value);
}

json_t *optional_milliseconds(int64_t time)
{
    return time == UNAVAILABLE ? NULL : json_real((double)time / (double)MILLISECOND);
}
