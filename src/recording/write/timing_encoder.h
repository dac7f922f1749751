/* Turns a program's frames into records of a recording (recording/format.h), with no I/O. A zeroed encoder
 * is ready. One thread at a time. */
#ifndef RECORDING_WRITE_TIMING_ENCODER_H
#define RECORDING_WRITE_TIMING_ENCODER_H

#include "base/buffer.h"
#include "frames/timing.h"
#include "recording/write/activity_encoder.h"

/* What has been written. */
struct timing_encoder {
    int64_t started;
    size_t group_count, stat_count, path_count;
    int64_t kept_until, brief_until;
    struct buffer settings;
    struct activity_encoder activity;
};

/* Adds to `out` what is new. With `last`, which may come once, it adds the latest frames and the open frame too. */
void timing_encoder_put(struct timing_encoder *encoder, struct buffer *out, const struct timing *timing, bool last);
void timing_encoder_free(struct timing_encoder *encoder);

#endif
