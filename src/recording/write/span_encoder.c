#include "recording/write/span_encoder.h"

#include "base/clock.h"
#include "recording/write/encoding.h"

enum { LAST_SPANS = 50000, FIRST_ALLOWANCE = 250000, ALLOWANCE_A_SECOND = 50 };

/* A hitch may overdraw the allowance, since only some of its spans would mislead. */
bool span_encoder_is_due(const struct span_encoder *encoder, const struct timing *timing)
{
    const struct frame_list *kept = &timing->kept;
    const int64_t latest = kept->count > 0 ? kept->items[kept->count - 1]->end : 0;
    return latest > encoder->kept_until &&
           encoder->written < FIRST_ALLOWANCE + (latest - encoder->kept_from) / SECOND * ALLOWANCE_A_SECOND;
}

static bool touches(const struct frame_list *frames, const struct span *span)
{
    const size_t next = frame_list_until(frames, span->begin - 1);
    return next < frames->count && frame_begin(frames->items[next]) <= span->end;
}

static void put_span(struct buffer *out, const struct timing *timing, const struct span *span,
                     const struct span *before)
{
    put_number(out, span->ordinal - before->ordinal);
    put_number(out, span->path);
    put_number(out, span->end - before->end);
    put_number(out, span->end - span->begin);
    if (timing_stat(timing, span->path)->kind != WIRE_STAT_COMMAND)
        return;
    put_number(out, span->queued != 0 ? span->begin - span->queued : -1);
    put_number(out, span->queue_track);
    put_number(out, span->queue_path);
    put_string(out, span->detail);
}

/* A record for each track that has spans in `chosen`, or with `all_tracks` a name. */
static void put_tracks(struct buffer *out, const struct timing *timing, struct span_list *chosen,
                       const struct span_track *tracks, bool all_tracks)
{
    struct buffer content = {0};
    span_list_sort(chosen);
    for (size_t track = 1, first = 0, end = 0; track < WIRE_MAX_TRACKS; track++, first = end) {
        while (end < chosen->count && chosen->items[end].track == track)
            end++;
        if (!tracks[track].thread || (end == first && !all_tracks))
            continue;
        put_number(&content, timing->started);
        put_size(&content, track);
        put_string(&content, tracks[track].thread);
        put_number(&content, tracks[track].ended);
        put_size(&content, end - first);
        for (size_t i = first; i < end; i++)
            put_span(&content, timing, &chosen->items[i], i > first ? &chosen->items[i - 1] : &(struct span){0});
        put_record(out, RECORD_SPANS, &content);
    }
    buffer_free(&content);
}

static void put_hitches(struct span_encoder *encoder, struct buffer *out, const struct timing *timing,
                        struct span_list *backlog)
{
    const struct frame_list *kept = &timing->kept;
    struct span_list chosen = {0};
    size_t left = 0;
    for (size_t i = 0; i < backlog->count; i++) {
        if (touches(kept, &backlog->items[i]))
            span_list_add(&chosen, &backlog->items[i]);
        else
            backlog->items[left++] = backlog->items[i];
    }
    backlog->count = left;
    put_tracks(out, timing, &chosen, backlog->tracks, false);
    encoder->written += (int64_t)chosen.count;
    encoder->kept_from = encoder->kept_from != 0 ? encoder->kept_from : kept->items[0]->end;
    encoder->kept_until = kept->items[kept->count - 1]->end;
    span_list_free(&chosen);
}

void span_encoder_put(struct span_encoder *encoder, struct buffer *out, const struct timing *timing,
                      struct span_list *backlog, bool last)
{
    if (timing->path_count == 0 || backlog->started != timing->started)
        return;
    if (timing->kept.count > 0)
        put_hitches(encoder, out, timing, backlog);
    /* Trimming sorts, so it waits until there is much to drop. */
    const bool is_long = last || backlog->count > 2 * (size_t)LAST_SPANS;
    span_list_trim(backlog, is_long ? LAST_SPANS : SIZE_MAX);
    if (last)
        put_tracks(out, timing, backlog, backlog->tracks, true);
}
