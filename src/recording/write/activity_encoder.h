/* Turns an activity log into records of a recording (recording/format.h), with no I/O. A zeroed encoder is ready. One
 * thread at a time. */
#ifndef RECORDING_WRITE_ACTIVITY_ENCODER_H
#define RECORDING_WRITE_ACTIVITY_ENCODER_H

#include "base/buffer.h"
#include "frames/activity/activity_log.h"

/* What has been written. */
struct activity_encoder {
    size_t thread_count, function_count, node_count; /* 0 before the first record */
    struct text lack;
    int64_t until;
};

/* Adds to `out` what is new in the log, which must be the same each time. With `last` it adds the open stretch too. */
void activity_encoder_put(struct activity_encoder *encoder, struct buffer *out, const struct activity_log *log,
                          bool last);

#endif
