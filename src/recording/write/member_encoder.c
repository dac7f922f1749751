#include "recording/write/member_encoder.h"

#include "base/mem.h"
#include "recording/write/encoding.h"

void member_encoder_put(struct member_encoder *encoder, struct buffer *out, const struct snapshot *snapshot)
{
    const struct recorded_member *member = encoder->member;
    if (snapshot)
        member_take_names(encoder->member, snapshot);
    const int64_t numbers[] = {member->pid, member->is_tree, member->peaks.rss, member->peaks.likely_rss,
                               member->peaks.heap};
    buffer_clear(&encoder->record);
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        put_number(&encoder->record, numbers[i]);
    put_string(&encoder->record, member->program);
    if (has_changed(&encoder->last, &encoder->record))
        put_record(out, RECORD_MEMBER, &encoder->record);
}

void member_encoder_free(struct member_encoder *encoder)
{
    buffer_free(&encoder->record);
    buffer_free(&encoder->last);
}
