/* Reads a recording's SECTION_TABLE. It trusts no byte. A zeroed decoder has no tables. One thread at a time. */
#ifndef RECORDING_READ_TABLE_DECODER_H
#define RECORDING_READ_TABLE_DECODER_H

#include "recording/read/decoding.h"
#include "snapshot/table.h"

struct decoded_table {
    int64_t *numbers; /* see recording/table_format.h */
    size_t count, capacity;
    char *caption; /* as it was stored, with no terminator */
    size_t caption_size, caption_capacity;
};

struct table_decoder {
    struct decoded_table *tables; /* for each position that a snapshot has had */
    size_t capacity;
    size_t count; /* in the last snapshot; set it to 0 before the next */
};

/* False if the section makes no sense. */
bool table_decoder_take(struct table_decoder *decoder, struct varint_reader *reader);

/* Adds the last snapshot's tables, as far as the quota holds. */
void table_decoder_add(const struct table_decoder *decoder, const struct decoded_texts *texts, struct quota *quota,
                       struct tables *tables);

/* `to` must be zeroed. */
void table_decoder_copy(struct table_decoder *to, const struct table_decoder *from);
size_t table_decoder_size(const struct table_decoder *decoder);
void table_decoder_free(struct table_decoder *decoder);

#endif
