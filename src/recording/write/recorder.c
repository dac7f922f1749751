#include "recording/write/recorder.h"

#include "base/xalloc.h"
#include "recording/write/demand_encoder.h"
#include "recording/write/encoder.h"
#include "recording/write/encoding.h"
#include "recording/write/member_encoder.h"
#include "recording/write/span_encoder.h"
#include "recording/write/timing_encoder.h"

#include <stdlib.h>

struct recorder {
    struct recording_writer *writer;
    struct encoder encoder, peak_encoder;
    struct demand_encoder demands;
    struct buffer out;
    struct timing_encoder timing;
    struct span_encoder spans;

    /* For a member of a run. Any other recorder owns its writer. */
    bool is_member;
    size_t number;
    struct member_encoder member;
};

static bool write_out(struct recorder *recorder, struct error *error)
{
    return recorder->is_member ? recording_writer_add_for(recorder->writer, &recorder->number, &recorder->out, error)
                               : recording_writer_add(recorder->writer, &recorder->out, error);
}

static struct recorder *create(struct recording_writer *writer, bool is_member)
{
    struct recorder *recorder = xalloc(1, sizeof *recorder);
    recorder->writer = writer;
    recorder->is_member = is_member;
    recorder->number = RECORDING_NEW_MEMBER;
    recorder->peak_encoder.of_peaks = true;
    return recorder;
}

struct recorder *recorder_open(const char *path, struct error *error)
{
    struct recording_writer *writer = recording_writer_open(path, error);
    return writer ? create(writer, false) : NULL;
}

struct recorder *recorder_open_member(struct recording_writer *writer, struct recorded_member *member)
{
    struct recorder *recorder = create(writer, true);
    recorder->member.member = member;
    return recorder;
}

const char *recorder_earlier(const struct recorder *recorder)
{
    return recording_writer_earlier(recorder->writer);
}

static bool add_snapshot(struct recorder *recorder, struct encoder *encoder, const struct snapshot *snapshot,
                         const struct named_code *code, struct error *error)
{
    if (!encoder_put_snapshot(encoder, &recorder->out, snapshot, code))
        return error_set(error, "%s has as many names as a recording can hold; start another",
                         recording_writer_path(recorder->writer));
    if (recorder->is_member && !encoder->of_peaks)
        member_encoder_put(&recorder->member, &recorder->out, snapshot);
    return write_out(recorder, error);
}

bool recorder_add_snapshot(struct recorder *recorder, const struct snapshot *snapshot, const struct named_code *code,
                           struct error *error)
{
    return add_snapshot(recorder, &recorder->encoder, snapshot, code, error);
}

bool recorder_add_peak(struct recorder *recorder, const struct snapshot *peak, const struct named_code *code,
                       struct error *error)
{
    if (code && peak->site_usage_count > 0)
        encoder_put_code(&recorder->encoder, &recorder->out, code);
    return add_snapshot(recorder, &recorder->peak_encoder, peak, code, error);
}

bool recorder_add_mark(struct recorder *recorder, const struct mark *mark, struct error *error)
{
    encoder_put_mark(&recorder->encoder, &recorder->out, mark);
    return write_out(recorder, error);
}

bool recorder_add_demands(struct recorder *recorder, const struct demand_list *demands, struct error *error)
{
    demand_encoder_put(&recorder->demands, &recorder->out, demands);
    return write_out(recorder, error);
}

bool recorder_add_timing(struct recorder *recorder, const struct timing *timing, bool last, struct error *error)
{
    timing_encoder_put(&recorder->timing, &recorder->out, timing, last);
    return write_out(recorder, error);
}

bool recorder_spans_are_due(const struct recorder *recorder, const struct timing *timing)
{
    return span_encoder_is_due(&recorder->spans, timing);
}

bool recorder_add_spans(struct recorder *recorder, const struct timing *timing, struct span_list *backlog, bool last,
                        struct error *error)
{
    span_encoder_put(&recorder->spans, &recorder->out, timing, backlog, last);
    return write_out(recorder, error);
}

bool recorder_add_omissions(struct recorder *recorder, const struct omissions *omissions, struct error *error)
{
    encoder_put_omissions(&recorder->encoder, &recorder->out, omissions);
    return write_out(recorder, error);
}

bool recorder_end_run(struct recording_writer *writer, const struct omissions *omissions, struct error *error)
{
    struct buffer content = {0}, out = {0};
    encoder_list_omissions(&content, omissions);
    put_record(&out, RECORD_RUN_END, &content);
    const bool written = recording_writer_add(writer, &out, error);
    buffer_free(&content);
    buffer_free(&out);
    return written;
}

bool recorder_close(struct recorder *recorder, bool complete, struct error *error)
{
    bool closed = true;
    if (complete) {
        if (recorder->is_member)
            member_encoder_put(&recorder->member, &recorder->out, NULL);
        encoder_put_end(&recorder->out);
        closed = write_out(recorder, error);
    }
    if (!recorder->is_member)
        closed &= recording_writer_close(recorder->writer, error);
    member_encoder_free(&recorder->member);
    encoder_free(&recorder->encoder);
    encoder_free(&recorder->peak_encoder);
    demand_encoder_free(&recorder->demands);
    buffer_free(&recorder->out);
    timing_encoder_free(&recorder->timing);
    free(recorder);
    return closed;
}
