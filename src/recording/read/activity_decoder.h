/* Reads the ACTIVITY_NAMES and STRETCH records of a recording (recording/format.h) into an activity log, with no I/O.
 * It trusts no byte. One thread at a time. */
#ifndef RECORDING_READ_ACTIVITY_DECODER_H
#define RECORDING_READ_ACTIVITY_DECODER_H

#include "base/varint.h"
#include "frames/activity/activity_log.h"

/* Skips a record of any other type. False if the content makes no sense. */
bool activity_decoder_take(struct activity_log *log, uint32_t type, struct varint_reader content);

#endif
