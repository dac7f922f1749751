/* Reads the records of frames and of sampled stacks in a recording (recording/format.h), with no I/O. It trusts no
 * byte. A zeroed decoder stands at the start. One thread at a time. */
#ifndef RECORDING_READ_TIMING_DECODER_H
#define RECORDING_READ_TIMING_DECODER_H

#include "base/varint.h"
#include "frames/timing.h"

struct timing_decoder {
    struct timing timing;
    struct string_arena *names;
    const char *threads[WIRE_MAX_TRACKS]; /* by track; a name that stays the same keeps its address */
    struct frame_builder builder;
    struct activity_log activity; /* which the timing points to, so the decoder must not move */
};

/* Skips a record of any other type. False if the content makes no sense; only freeing then remains. */
bool timing_decoder_take(struct timing_decoder *decoder, uint32_t type, struct varint_reader content);
void timing_decoder_free(struct timing_decoder *decoder);

#endif
