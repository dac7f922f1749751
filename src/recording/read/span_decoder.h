/* Reads the SPANS records of a recording (recording/format.h), with no I/O. It trusts no byte. Safe on any thread. */
#ifndef RECORDING_READ_SPAN_DECODER_H
#define RECORDING_READ_SPAN_DECODER_H

#include "base/varint.h"
#include "frames/span_list.h"

/* Adds the record's spans to the list, unless they are of another program image than the timing. False if the content
 * makes no sense; the spans before that place stay. */
bool span_decoder_take(struct varint_reader content, const struct timing *timing, struct span_list *list);

#endif
