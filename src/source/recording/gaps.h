/* The gaps (sample/gap.h) of a recording's moment. Safe on any thread. */
#ifndef SOURCE_RECORDING_GAPS_H
#define SOURCE_RECORDING_GAPS_H

#include "sample/snapshot.h"
#include "source/recording/parts.h"

/* Reads the end of a PROCESS section, whose warnings the snapshot has already. */
void decode_gaps(struct varint_reader *reader, const struct decoded_texts *texts, struct snapshot *process);

/* Adds the content of an OMISSIONS record. False if that makes no sense. */
bool decode_omissions(struct varint_reader content, struct snapshot *process);

#endif
