/* Reads the CODE and USAGES sections of a recording. It trusts no byte. A zeroed decoder stands at the start.
 * One thread at a time. */
#ifndef RECORDING_READ_CODE_DECODER_H
#define RECORDING_READ_CODE_DECODER_H

#include "recording/read/decoding.h"
#include "snapshot/snapshot.h"
#include "snapshot/stack_builder.h"

struct code_decoder {
    struct stack_builder builder; /* with no module before the first CODE section */
    int64_t started;              /* as that section gave it */
    int64_t (*site_usages)[USAGE_FIELD_COUNT];
    size_t site_usage_count; /* in the current snapshot */
    size_t most_usages, site_usage_capacity;
};

/* False if the section makes no sense. The texts must outlast the decoder. */
bool code_decoder_take_code(struct code_decoder *decoder, struct varint_reader *reader,
                            const struct decoded_texts *texts, struct quota *quota);
bool code_decoder_take_usages(struct code_decoder *decoder, struct varint_reader *reader, struct quota *quota);

/* The snapshot must have its rows. A usage that names something which does not exist is left out. */
void code_decoder_add_usages(const struct code_decoder *decoder, const struct stack_table *code,
                             const struct decoded_texts *texts, struct quota *quota, struct snapshot *snapshot);

/* `to` must be zeroed, and `from`'s texts must outlast it. */
void code_decoder_copy(struct code_decoder *to, const struct code_decoder *from);

void code_decoder_free(struct code_decoder *decoder);

#endif
