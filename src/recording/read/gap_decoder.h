/* Reads a recording's gaps and omissions (snapshot/gap.h). Safe on any thread. */
#ifndef RECORDING_READ_GAP_DECODER_H
#define RECORDING_READ_GAP_DECODER_H

#include "recording/read/decoding.h"
#include "snapshot/snapshot.h"

/* Reads the end of a PROCESS section, whose warnings the snapshot has already. */
void gap_decoder_take_gaps(struct varint_reader *reader, const struct decoded_texts *texts, struct snapshot *snapshot);

/* Adds the content of an OMISSIONS record. False if that makes no sense. */
bool gap_decoder_take_omissions(struct varint_reader content, struct snapshot *snapshot);

#endif
