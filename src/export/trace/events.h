/* The array of events in a trace, and the parts that fill it. One thread at a time. */
#ifndef EXPORT_TRACE_EVENTS_H
#define EXPORT_TRACE_EVENTS_H

#include "assets/demand_status.h"
#include "base/buffer.h"
#include "export/json_build.h"
#include "frames/span_list.h"

/* Viewers add `ts` and `dur` as doubles, and a rounding error would let a slice outlast its parent. So times are
 * rounded down to eighths of a microsecond, which add up exactly. */
enum { TRACE_TICK = 125 };

/* Viewers show a track as a thread. A host thread's track is FRAME_TRACK plus its spans' `track`. */
enum { FRAME_TRACK = 1 };

struct events {
    struct buffer *out;
    int32_t pid;
    int64_t origin; /* the time that is written as 0 */
    size_t count;
    json_int_t last_id; /* of flows and demands alike */
};

struct event {
    char phase;
    const char *name, *category; /* safe text; the second may be NULL */
    uint32_t track;
    int64_t time, end; /* the end is for phase X */
    json_int_t id;     /* or 0 */
    json_t *args;      /* or NULL; writing the event releases it */
};

void trace_add(struct events *events, const struct event *event);

/* Names a track, and sorts it by its number. */
void trace_name_track(struct events *events, uint32_t track, const char *name);

/* The time as it will be written. */
int64_t trace_round(const struct events *events, int64_t time);

/* For json_pack's "o*", which then leaves out the key of an UNAVAILABLE value. */
json_t *optional_integer(int64_t value);
json_t *optional_milliseconds(int64_t time);

/* Slices, and flows from producers to commands. It reorders the list, adds to it, and rounds its times. */
void trace_scopes(struct events *events, const struct timing *timing, struct span_list *spans);

struct frame_counts {
    size_t drawn;
    int64_t missing;
};

/* Frames and hitches, with the counters of each. `calls` counts the calls of llm_frame(), or is UNAVAILABLE. A
 * trace that `begins_late` by choice does not miss the frames before its first. */
struct frame_counts trace_frames(struct events *events, const struct timing *timing, int64_t calls, bool begins_late);

void trace_demands(struct events *events, const struct demand_view *view);

#endif
