#include "recording/read/timing_decoder.h"

#include "base/bounds.h"
#include "base/string_arena.h"
#include "recording/read/activity_decoder.h"
#include "recording/read/decoding.h"

#include <stdlib.h>
#include <string.h>

/* Returns `same` if that is the text, and otherwise a lasting copy. */
static const char *get_name(struct timing_decoder *decoder, struct varint_reader *in, const char *same)
{
    char text[RECORDING_TEXT_SIZE];
    const size_t length = get_string(in, text, sizeof text);
    return same && strcmp(same, text) == 0 ? same : string_arena_keep(&decoder->names, text, length);
}

static int64_t get_value(struct varint_reader *in)
{
    const int64_t value = varint_get(in);
    return value == UNAVAILABLE ? value : bounded(value);
}

static int64_t get_time(struct varint_reader *in)
{
    return larger(varint_get(in), 0);
}

/* The count of an array's new items, which must leave it within its limit. */
static size_t get_added(struct varint_reader *in, size_t count, size_t limit)
{
    const size_t added = get_count(in);
    in->failed |= count + added > limit;
    return in->failed ? 0 : added;
}

static void get_groups(struct timing_decoder *decoder, struct varint_reader *in)
{
    for (size_t left = get_added(in, decoder->timing.group_count, WIRE_MAX_STAT_GROUPS); left > 0; left--)
        timing_add_group(&decoder->timing, get_name(decoder, in, ""));
}

static void get_stats(struct timing_decoder *decoder, struct varint_reader *in)
{
    for (size_t left = get_added(in, decoder->timing.stat_count, WIRE_MAX_STATS); left > 0; left--) {
        struct stat_info stat = {.name = get_name(decoder, in, "")};
        stat.group = (uint32_t)get_below(in, WIRE_MAX_STAT_GROUPS);
        stat.kind = (enum wire_stat_kind)get_below(in, WIRE_STAT_KIND_COUNT);
        in->failed |= !timing_add_stat(&decoder->timing, &stat);
    }
}

static void get_paths(struct timing_decoder *decoder, struct varint_reader *in)
{
    for (size_t left = get_added(in, decoder->timing.path_count, WIRE_MAX_PATHS); left > 0; left--) {
        struct scope_path path = {.parent = (uint32_t)get_below(in, WIRE_MAX_PATHS)};
        path.stat = (uint32_t)get_below(in, WIRE_MAX_STATS);
        path.origin.path = (uint32_t)get_below(in, WIRE_MAX_PATHS);
        path.origin.thread = get_name(decoder, in, "");
        path.origin.phase = get_name(decoder, in, "");
        in->failed |= !timing_add_path(&decoder->timing, &path);
    }
}

static void forget_image(struct timing_decoder *decoder)
{
    timing_free(&decoder->timing);
    string_arena_free(decoder->names);
    frame_builder_free(&decoder->builder);
    *decoder = (struct timing_decoder){.activity = decoder->activity};
}

static void take_timing(struct timing_decoder *decoder, struct varint_reader *in)
{
    struct timing *timing = &decoder->timing;
    const int64_t started = get_time(in);
    if (timing->path_count == 0 || started != timing->started) {
        forget_image(decoder);
        timing->started = started;
        timing_begin(timing);
    }
    get_groups(decoder, in);
    get_stats(decoder, in);
    get_paths(decoder, in);
    timing->threshold = bounded(varint_get(in));
    timing->hitch_count = bounded(varint_get(in));
    timing->state = (enum process_state)get_below(in, PROCESS_DEAD + 1);
    for (size_t id = 0; id < timing->group_count; id++) {
        const int64_t flags = varint_get(in);
        timing->groups[id].on = flags & GROUP_FLAG_ON;
        timing->groups[id].verbose = flags & GROUP_FLAG_VERBOSE;
    }
}

static uint32_t get_track(struct timing_decoder *decoder, struct varint_reader *in, bool *named)
{
    const uint32_t track = (uint32_t)get_below(in, WIRE_MAX_TRACKS);
    if (!named[track])
        decoder->threads[track] = get_name(decoder, in, decoder->threads[track]);
    named[track] = true;
    return track;
}

static void get_scope(struct timing_decoder *decoder, struct varint_reader *in, bool *named)
{
    const struct frame_stats *frame = &decoder->builder.frame;
    const size_t before = frame->scope_count;
    char detail[RECORDING_TEXT_SIZE];
    struct frame_scope scope = {.track = get_track(decoder, in, named), .detail = ""};
    scope.thread = decoder->threads[scope.track];
    scope.node = (uint32_t)get_below(in, WIRE_MAX_NODES);
    scope.parent = (uint32_t)get_below(in, before + 1) - 1;
    scope.path = (uint32_t)get_below(in, decoder->timing.path_count);
    scope.running = varint_get(in) & 1;
    scope.calls = bounded(varint_get(in));
    scope.time = bounded(varint_get(in));
    scope.bytes = frame->open ? (varint_get(in), UNAVAILABLE) : bounded(varint_get(in));
    if (timing_stat(&decoder->timing, scope.path)->kind == WIRE_STAT_COMMAND) {
        scope.queue_time = get_value(in);
        scope.longest_queue_time = get_value(in);
        scope.slowest = get_value(in);
        scope.queued_frame = bounded(varint_get(in));
        get_string(in, detail, sizeof detail);
        scope.detail = detail;
    }
    in->failed |= scope.track == 0 || scope.path == 0 || (before > 0 && scope.node <= frame->scopes[before - 1].node) ||
                  (scope.parent != NO_PARENT && frame->scopes[scope.parent].track != scope.track);
    frame_builder_add_scope(&decoder->builder, &scope);
}

static const struct frame_stats *get_frame(struct timing_decoder *decoder, struct varint_reader *in, bool open)
{
    bool named[WIRE_MAX_TRACKS] = {0};
    struct frame_stats head = {.open = open, .hitch = varint_get(in) & 1};
    head.number = bounded(varint_get(in));
    head.end = get_time(in);
    head.length = bounded(varint_get(in));
    head.threshold = bounded(varint_get(in));
    head.bytes = get_value(in);
    head.track = get_track(decoder, in, named);
    head.thread = decoder->threads[head.track];
    frame_builder_begin(&decoder->builder, &head);

    for (size_t left = get_added(in, 0, WIRE_MAX_NODES); left > 0 && !in->failed; left--)
        get_scope(decoder, in, named);
    for (size_t left = get_added(in, 0, WIRE_MAX_STATS); left > 0; left--) {
        const uint32_t stat = (uint32_t)get_below(in, decoder->timing.stat_count);
        frame_builder_add_value(&decoder->builder, stat, wire_float_of(varint_get(in)));
    }
    return frame_builder_finish(&decoder->builder);
}

static void take_frame(struct timing_decoder *decoder, struct varint_reader *in)
{
    struct timing *timing = &decoder->timing;
    const int64_t which = varint_get(in);
    in->failed |= timing->path_count == 0;
    if (in->failed || which < FRAME_LIST_KEPT || which > FRAME_LIST_OPEN)
        return;
    const struct frame_stats *frame = get_frame(decoder, in, which == FRAME_LIST_OPEN);
    if (in->failed)
        return;
    if (frame->open) {
        free(timing->open);
        timing->open = frame_copy(frame);
    } else {
        in->failed = !frame_list_add(which == FRAME_LIST_KEPT ? &timing->kept : &timing->recent, frame);
    }
}

static void get_changed_values(struct timing_decoder *decoder, struct varint_reader *in)
{
    const size_t stat_count = decoder->timing.stat_count;
    for (size_t stat; (stat = get_below(in, stat_count)) != 0;) {
        frame_builder_add_value(&decoder->builder, (uint32_t)stat, wire_float_of(recording_reversed(varint_get(in))));
        in->failed |= decoder->builder.frame.value_count > stat_count;
    }
}

static void take_brief_frames(struct timing_decoder *decoder, struct varint_reader *in)
{
    struct frame_stats head = {.thread = ""}; /* each frame is stored as a difference from the last */
    in->failed |= decoder->timing.path_count == 0;
    while (has_more(in)) {
        head.number = bounded(recording_sum(head.number, varint_get(in)));
        const int64_t begin = recording_sum(head.end, varint_get(in)), length_and_hitch = varint_get(in);
        head.length = bounded(length_and_hitch / 2);
        head.hitch = length_and_hitch & 1;
        head.end = larger(recording_sum(begin, head.length), 0);
        head.bytes = get_value(in);
        frame_builder_begin(&decoder->builder, &head);
        get_changed_values(decoder, in);
        in->failed = in->failed || !frame_list_add(&decoder->timing.brief, frame_builder_finish(&decoder->builder));
    }
}

bool timing_decoder_take(struct timing_decoder *decoder, uint32_t type, struct varint_reader content)
{
    if (type == RECORD_TIMING)
        take_timing(decoder, &content);
    else if (type == RECORD_FRAME)
        take_frame(decoder, &content);
    else if (type == RECORD_BRIEF_FRAMES)
        take_brief_frames(decoder, &content);
    else
        content.failed = !activity_decoder_take(&decoder->activity, type, content);
    decoder->timing.activity = decoder->activity.node_count > 0 ? &decoder->activity : NULL;
    return !content.failed;
}

void timing_decoder_free(struct timing_decoder *decoder)
{
    activity_log_free(&decoder->activity);
    forget_image(decoder);
}
