#include "recording/write/timing_encoder.h"

#include "base/clock.h"
#include "base/mem.h"
#include "recording/write/encoding.h"

/* As many as `stat dumpave` takes unless it is told otherwise. */
enum { LAST_FRAMES = 120 };

/* Brief frames wait until there are so many, or a second of them, to share a record's overhead. */
enum { BRIEF_BATCH = 256 };

static void put_settings(struct buffer *out, const struct timing *timing)
{
    put_number(out, timing->threshold);
    put_number(out, timing->hitch_count);
    put_number(out, timing->state);
    for (size_t id = 0; id < timing->group_count; id++)
        put_number(out,
                   (timing->groups[id].on ? GROUP_FLAG_ON : 0) | (timing->groups[id].verbose ? GROUP_FLAG_VERBOSE : 0));
}

static void put_tables(struct timing_encoder *encoder, struct buffer *out, const struct timing *timing)
{
    put_size(out, timing->group_count - encoder->group_count);
    while (encoder->group_count < timing->group_count)
        put_string(out, timing->groups[encoder->group_count++].name);
    put_size(out, timing->stat_count - encoder->stat_count);
    while (encoder->stat_count < timing->stat_count) {
        const struct stat_info *stat = &timing->stats[encoder->stat_count++];
        put_string(out, stat->name);
        put_number(out, stat->group);
        put_number(out, stat->kind);
    }
    put_size(out, timing->path_count - encoder->path_count);
    while (encoder->path_count < timing->path_count) {
        const struct scope_path *path = &timing->paths[encoder->path_count++];
        put_number(out, path->parent);
        put_number(out, path->stat);
        put_number(out, path->origin.path);
        put_string(out, path->origin.thread);
        put_string(out, path->origin.phase);
    }
}

static void put_timing(struct timing_encoder *encoder, struct buffer *out, const struct timing *timing)
{
    struct buffer content = {0}, settings = {0};
    put_settings(&settings, timing);
    if (has_changed(&encoder->settings, &settings) || timing->stat_count > encoder->stat_count ||
        timing->path_count > encoder->path_count) {
        put_number(&content, timing->started);
        put_tables(encoder, &content, timing);
        move_bytes(&content, &settings);
        put_record(out, RECORD_TIMING, &content);
    }
    buffer_free(&content);
    buffer_free(&settings);
}

static void put_scope(struct buffer *out, const struct timing *timing, const struct frame_scope *scope)
{
    const int64_t numbers[] = {scope->node,  scope->parent == NO_PARENT ? 0 : (int64_t)scope->parent + 1,
                               scope->path,  scope->running,
                               scope->calls, scope->time,
                               scope->bytes};
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        put_number(out, numbers[i]);
    if (timing_stat(timing, scope->path)->kind != WIRE_STAT_COMMAND)
        return;
    put_number(out, scope->queue_time);
    put_number(out, scope->longest_queue_time);
    put_number(out, scope->slowest);
    put_number(out, scope->queued_frame);
    put_string(out, scope->detail);
}

static void put_track(struct buffer *out, bool *named, uint32_t track, const char *thread)
{
    put_number(out, track);
    if (!named[track])
        put_string(out, thread);
    named[track] = true;
}

static void put_frame(struct buffer *out, const struct timing *timing, enum recording_frame_list list,
                      const struct frame_stats *frame)
{
    struct buffer content = {0};
    bool named[WIRE_MAX_TRACKS] = {0};
    const int64_t head[] = {list,          frame->hitch,     frame->number, frame->end,
                            frame->length, frame->threshold, frame->bytes};
    for (size_t i = 0; i < COUNT_OF(head); i++)
        put_number(&content, head[i]);
    put_track(&content, named, frame->track, frame->thread);
    put_size(&content, frame->scope_count);
    for (const struct frame_scope *scope = frame->scopes; scope < frame->scopes + frame->scope_count; scope++) {
        put_track(&content, named, scope->track, scope->thread);
        put_scope(&content, timing, scope);
    }
    put_size(&content, frame->value_count);
    for (size_t i = 0; i < frame->value_count; i++) {
        put_number(&content, frame->values[i].stat);
        put_number(&content, wire_bits_of(frame->values[i].value));
    }
    put_record(out, RECORD_FRAME, &content);
    buffer_free(&content);
}

static void put_changed_values(struct buffer *out, const struct frame_stats *frame, const struct frame_stats *before)
{
    for (size_t i = 0; i < frame->value_count; i++) {
        const struct frame_value *value = &frame->values[i];
        const int64_t bits = wire_bits_of(value->value);
        if (before && i < before->value_count && before->values[i].stat == value->stat &&
            wire_bits_of(before->values[i].value) == bits)
            continue;
        put_number(out, value->stat);
        put_number(out, recording_reversed(bits));
    }
    put_number(out, 0);
}

static void put_brief_frames(struct buffer *out, const struct frame_list *list, size_t first, size_t end)
{
    struct buffer content = {0};
    int64_t number = 0, time = 0;
    for (size_t i = first; i < end; i++) {
        const struct frame_stats *frame = list->items[i];
        put_number(&content, recording_difference(frame->number, number));
        put_number(&content, recording_difference(frame_begin(frame), time));
        put_number(&content, 2 * frame->length + frame->hitch);
        put_number(&content, frame->bytes);
        put_changed_values(&content, frame, i > 0 ? list->items[i - 1] : NULL);
        number = frame->number;
        time = frame->end;
    }
    put_record(out, RECORD_BRIEF_FRAMES, &content);
    buffer_free(&content);
}

static void put_new_frames(struct timing_encoder *encoder, struct buffer *out, const struct frame_list *list, bool last)
{
    for (size_t first = frame_list_until(list, encoder->brief_until); first < list->count; first += BRIEF_BATCH) {
        const bool is_full = list->count - first >= BRIEF_BATCH;
        const size_t end = is_full ? first + BRIEF_BATCH : list->count;
        if (!is_full && !last && list->items[end - 1]->end - encoder->brief_until < SECOND)
            return;
        put_brief_frames(out, list, first, end);
        encoder->brief_until = list->items[end - 1]->end;
    }
}

void timing_encoder_put(struct timing_encoder *encoder, struct buffer *out, const struct timing *timing, bool last)
{
    if (timing->activity)
        activity_encoder_put(&encoder->activity, out, timing->activity, last);
    if (timing->path_count == 0)
        return;
    if (timing->started != encoder->started) {
        timing_encoder_free(encoder);
        *encoder = (struct timing_encoder){.started = timing->started,
                                           .group_count = 1,
                                           .stat_count = 1,
                                           .path_count = 1,
                                           .activity = encoder->activity};
    }
    put_timing(encoder, out, timing);
    const struct frame_list *kept = &timing->kept, *recent = &timing->recent;
    for (size_t i = frame_list_until(kept, encoder->kept_until); i < kept->count; i++) {
        put_frame(out, timing, FRAME_LIST_KEPT, kept->items[i]);
        encoder->kept_until = kept->items[i]->end;
    }
    put_new_frames(encoder, out, timing->brief.count > 0 ? &timing->brief : recent, last);
    for (size_t i = recent->count > LAST_FRAMES ? recent->count - LAST_FRAMES : 0; last && i < recent->count; i++)
        put_frame(out, timing, FRAME_LIST_RECENT, recent->items[i]);
    if (last && timing->open)
        put_frame(out, timing, FRAME_LIST_OPEN, timing->open);
}

void timing_encoder_free(struct timing_encoder *encoder)
{
    buffer_free(&encoder->settings);
}
