/* Writes a member's MEMBER records (recording/format.h). One thread at a time. */
#ifndef RECORDING_WRITE_MEMBER_ENCODER_H
#define RECORDING_WRITE_MEMBER_ENCODER_H

#include "base/buffer.h"
#include "recording/member.h"

/* Zero it, then set `member`. */
struct member_encoder {
    struct recorded_member *member;
    struct buffer record, last;
};

/* Gives the member the snapshot's PID and names, unless that is NULL, and adds a record if anything has changed. */
void member_encoder_put(struct member_encoder *encoder, struct buffer *out, const struct snapshot *snapshot);

void member_encoder_free(struct member_encoder *encoder);

#endif
