#include "base/mem.h"
#include "base/text_mend.h"
#include "model/timing/blame.h"
#include "report/trace/events.h"
#include "sample/reader.h"

#include <math.h>

struct frame_track {
    struct events *events;
    const struct timing *timing;
    double *values; /* the latest of each stat; NAN before the first */
    int64_t until;
    size_t count;
};

static json_t *verdict_value(const struct timing *timing, struct frame_run run)
{
    struct blame blame;
    if (!blame_find(timing, run, &blame))
        return NULL;
    const struct sentence verdict = blame_verdict(&blame);
    struct sentence whole; /* a long one may end in the middle of a character */
    text_mend(whole.text, sizeof whole.text, verdict.text, strlen(verdict.text));
    return json_string(whole.text);
}

static void add_values(struct frame_track *track, const struct timed_frame *frame, int64_t time)
{
    for (const struct timed_value *value = frame->values; value < frame->values + frame->value_count; value++) {
        if (!isfinite(value->value) || wire_bits_of(value->value) == wire_bits_of(track->values[value->stat]))
            continue;
        const struct timed_stat *stat = &track->timing->stats[value->stat];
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

static void add_frame(struct frame_track *track, struct frame_run run)
{
    const struct timed_frame *frame = run.frames[run.at];
    if (frame->end <= track->until)
        return;
    if (track->count++ == 0)
        trace_name_track(track->events, FRAME_TRACK, "Frames");
    const int64_t begin = larger(frame_begin(frame), track->until);
    json_t *args = json_pack("{so* so* so* so*}", "number", frame->number > 0 ? json_integer(frame->number) : NULL,
                             "verdict", frame->hitch ? verdict_value(track->timing, run) : NULL, "allocated_bytes",
                             optional_integer(frame->bytes), "running", frame->open ? json_true() : NULL);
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
}

/* Its verdict compares it with the frames just before. */
static void add_open_frame(struct frame_track *track)
{
    const struct frame_list *recent = &track->timing->recent;
    struct timed_frame *frames[WIRE_HITCH_NEIGHBOURS + 1];
    const size_t before = (size_t)smaller((int64_t)recent->count, WIRE_HITCH_NEIGHBOURS);
    for (size_t i = 0; i < before; i++)
        frames[i] = recent->items[recent->count - before + i];
    frames[before] = track->timing->open;
    add_frame(track, (struct frame_run){.frames = frames, .count = before + 1, .at = before});
}

size_t trace_frames(struct events *events, const struct timing *timing)
{
    struct frame_track track = {.events = events, .timing = timing};
    track.values = mem_new((timing->stat_count + 1) * sizeof *track.values);
    events->out->failed |= !track.values;
    if (!track.values)
        return 0;
    for (size_t id = 0; id < timing->stat_count; id++)
        track.values[id] = NAN;

    /* A frame may be in both lists, and add_frame skips it the second time. */
    const struct frame_list *kept = &timing->kept, *recent = &timing->recent;
    for (size_t k = 0, r = 0; k < kept->count || r < recent->count;) {
        if (r == recent->count || (k < kept->count && kept->items[k]->end <= recent->items[r]->end))
            add_frame(&track, frame_list_around(kept, k++));
        else
            add_frame(&track, frame_list_around(recent, r++));
    }
    if (timing->open)
        add_open_frame(&track);
    mem_free(track.values);
    return track.count;
}
