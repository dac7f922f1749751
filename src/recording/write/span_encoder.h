/* Chooses the spans that a recording keeps, and turns them into its records (recording/format.h), with no I/O: the
 * spans of hitches and their neighbours as far as an allowance goes, and the program's last spans. A zeroed encoder is
 * ready. One thread at a time. */
#ifndef RECORDING_WRITE_SPAN_ENCODER_H
#define RECORDING_WRITE_SPAN_ENCODER_H

#include "base/buffer.h"
#include "frames/span_list.h"

struct span_encoder {
    int64_t kept_from, kept_until; /* the ends of the first and the latest kept frame that it has seen */
    int64_t written;
};

/* Whether the timing has new kept frames, and the allowance has room for their spans. */
bool span_encoder_is_due(const struct span_encoder *encoder, const struct timing *timing);

/* Call it when it is due, and with `last` once at the end. It takes what it writes out of `backlog`, and leaves there
 * what it may want later. The timing must have been written. */
void span_encoder_put(struct span_encoder *encoder, struct buffer *out, const struct timing *timing,
                      struct span_list *backlog, bool last);

#endif
