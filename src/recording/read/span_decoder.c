#include "recording/read/span_decoder.h"

#include "base/bounds.h"
#include "recording/read/decoding.h"

/* `span` comes with the ordinal and end of the span before. */
static void get_span(struct varint_reader *in, const struct timing *timing, struct span *span)
{
    span->ordinal = bounded(recording_sum(span->ordinal, varint_get(in)));
    span->path = (uint16_t)get_below(in, timing->path_count);
    span->end = larger(recording_sum(span->end, varint_get(in)), 0);
    span->begin = larger(span->end - bounded(varint_get(in)), 0);
    in->failed |= span->path == 0;
}

static void get_queueing(struct varint_reader *in, const struct timing *timing, struct span *span)
{
    const int64_t wait = varint_get(in);
    span->queued = wait < 0 ? 0 : larger(span->begin - wait, 0);
    span->queue_track = (uint16_t)get_below(in, WIRE_MAX_TRACKS);
    span->queue_path = (uint16_t)get_below(in, timing->path_count);
}

bool span_decoder_take(struct varint_reader content, const struct timing *timing, struct span_list *list)
{
    struct varint_reader *in = &content;
    char text[RECORDING_TEXT_SIZE];
    if (varint_get(in) != timing->started || timing->path_count == 0)
        return !in->failed;
    const uint16_t track = (uint16_t)get_below(in, WIRE_MAX_TRACKS);
    get_string(in, text, sizeof text);
    if (in->failed || track == 0)
        return false;
    span_list_name(list, track, text);
    list->tracks[track].ended = larger(list->tracks[track].ended, bounded(varint_get(in)));

    struct span span = {0};
    for (size_t left = get_count(in); left > 0 && !in->failed; left--) {
        span = (struct span){.track = track, .ordinal = span.ordinal, .end = span.end, .detail = ""};
        get_span(in, timing, &span);
        if (timing_stat(timing, span.path)->kind == WIRE_STAT_COMMAND) {
            get_queueing(in, timing, &span);
            get_string(in, text, sizeof text);
            span.detail = text;
        }
        if (!in->failed)
            span_list_add(list, &span);
    }
    return !in->failed;
}
