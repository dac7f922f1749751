#include "base/bounds.h"
#include "base/text_sanitize.h"
#include "base/xalloc.h"
#include "export/trace/events.h"
#include "frames/hitch_cause.h"

#include <math.h>
#include <stdlib.h>

struct frame_track {
    struct events *events;
    const struct timing *timing;
    double *values;        /* the latest of each stat; NAN before the first */
    int64_t until, number; /* of the last frame that was drawn */
    bool skips_gap;        /* the frames before the next one are not wanted */
    struct frame_counts counts;
};

static json_t *verdict_value(const struct timing *timing, struct frame_run run)
{
    struct hitch_cause cause;
    hitch_cause_find(timing, run, &cause);
    const struct sentence verdict = hitch_cause_verdict(&cause);
    struct sentence whole; /* a long verdict may end in the middle of a character */
    text_sanitize(whole.text, sizeof whole.text, verdict.text, strlen(verdict.text));
    return json_string(whole.text);
}

static void add_values(struct frame_track *track, const struct frame_stats *frame, int64_t time)
{
    for (const struct frame_value *value = frame->values; value < frame->values + frame->value_count; value++) {
        if (!isfinite(value->value) || wire_bits_of(value->value) == wire_bits_of(track->values[value->stat]))
            continue;
        const struct stat_info *stat = &track->timing->stats[value->stat];
        if (frame->open && wire_stat_clears(stat->kind)) /* a part of a frame's count would look like a fall */
            continue;
        track->values[value->stat] = value->value;
        json_t *name = json_sprintf("%s/%s", track->timing->groups[stat->group].name, stat->name);
        const char *unit = stat->kind == WIRE_STAT_MEMORY ? "bytes" : "value";
        trace_add(track->events, &(struct event){.phase = 'C',
                                                 .name = json_string_value(name),
                                                 .category = "stat",
                                                 .track = FRAME_TRACK,
                                                 .time = time,
                                                 .args = json_pack("{sf}", unit, value->value)});
        json_decref(name);
    }
}

/* Counts the frames that are missing between the last that was drawn and that number, and marks the gap. */
static void add_gap(struct frame_track *track, int64_t number, int64_t time)
{
    const int64_t missing = number - track->number - 1;
    if (missing <= 0)
        return;
    track->counts.missing += missing;
    trace_add(track->events, &(struct event){.phase = 'i',
                                             .name = "Frames are missing before this",
                                             .category = "gap",
                                             .track = FRAME_TRACK,
                                             .time = time,
                                             .args = json_pack("{so}", "frames", json_integer(missing))});
}

/* A verdict needs the frame's scopes. */
static void add_frame(struct frame_track *track, struct frame_run run, bool has_scopes)
{
    const struct frame_stats *frame = run.frames[run.at];
    if (frame->end <= track->until)
        return;
    if (track->until == 0)
        trace_name_track(track->events, FRAME_TRACK, "Frames");
    const int64_t begin = larger(frame_begin(frame), track->until);
    if (!track->skips_gap)
        add_gap(track, frame->number, begin);
    track->skips_gap = false;
    json_t *verdict = frame->hitch && has_scopes ? verdict_value(track->timing, run) : NULL;
    json_t *args = json_pack("{so* so* so* so*}", "number", frame->number > 0 ? json_integer(frame->number) : NULL,
                             "verdict", verdict, "allocated_bytes", optional_integer(frame->bytes), "running",
                             frame->open ? json_true() : NULL);
    const char *name = frame->number > 0 ? "Frame" : "Window";
    trace_add(track->events, &(struct event){.phase = 'X',
                                             .name = frame->hitch ? "Hitch" : name,
                                             .category = "frame",
                                             .track = FRAME_TRACK,
                                             .time = begin,
                                             .end = frame->end,
                                             .args = args});
    add_values(track, frame, begin);
    track->until = frame->end;
    track->number = larger(track->number, frame->number);
    track->counts.drawn += frame->number > 0;
}

/* A frame may be in several lists, and add_frame skips it after the first, so the lists with scopes come first. */
static void add_ended_frames(struct frame_track *track)
{
    const struct timing *timing = track->timing;
    struct queue {
        const struct frame_list *list;
        size_t next;
    } queues[] = {{.list = &timing->kept}, {.list = &timing->recent}, {.list = &timing->brief}};
    for (;;) {
        struct queue *earliest = NULL;
        for (struct queue *queue = queues; queue < queues + COUNT_OF(queues); queue++)
            if (queue->next < queue->list->count &&
                (!earliest || queue->list->items[queue->next]->end < earliest->list->items[earliest->next]->end))
                earliest = queue;
        if (!earliest)
            return;
        add_frame(track, frame_list_around(earliest->list, earliest->next++), earliest->list != &timing->brief);
    }
}

struct frame_counts trace_frames(struct events *events, const struct timing *timing, int64_t calls, bool begins_late)
{
    struct frame_track track = {.events = events, .timing = timing, .skips_gap = begins_late};
    track.values = xalloc(timing->stat_count, sizeof *track.values);
    for (size_t id = 0; id < timing->stat_count; id++)
        track.values[id] = NAN;

    add_ended_frames(&track);
    if (timing->open) {
        struct frame_stats *room[WIRE_HITCH_NEIGHBOURS + 1];
        add_frame(&track, timing_around_open(timing, room), true);
    }
    free(track.values);
    /* The last call began a frame, which has not ended. */
    if (!track.skips_gap)
        track.counts.missing += larger(bounded(calls) - 1 - track.number, 0);
    return track.counts;
}
