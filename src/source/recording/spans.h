/* Reads the SPANS records of a recording (wire/recording.h), with no I/O. It trusts no byte. Safe on any thread. */
#ifndef SOURCE_RECORDING_SPANS_H
#define SOURCE_RECORDING_SPANS_H

#include "base/varint.h"
#include "sample/timing/span_list.h"

/* Adds the record's spans to the list, unless they are of another program image than the timing. False if the content
 * makes no sense or memory ran out; the spans before that place stay. */
bool decode_spans(struct varint_reader content, const struct timing *timing, struct span_list *list);

#endif
