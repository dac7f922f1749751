/* Follows a recording's SECTION_SHEET. It trusts no byte. A zeroed decoder has no sheets. One thread at a time. */
#ifndef RECORDING_READ_TABLE_DECODER_H
#define RECORDING_READ_TABLE_DECODER_H

#include "recording/read/decoding.h"
#include "snapshot/table.h"

struct decoded_sheet {
    int64_t *numbers; /* see recording/table_format.h */
    size_t count, capacity;
    char *lead; /* as it was stored, with no terminator */
    size_t lead_size, lead_capacity;
};

struct sheet_decoder {
    struct decoded_sheet *sheets; /* for each position that a moment has had */
    size_t capacity;
    size_t count; /* in the last moment; set it to 0 before the next */
    bool out_of_memory;
};

/* False if the section makes no sense or memory ran out. */
bool sheet_decoder_take(struct sheet_decoder *decoder, struct varint_reader *reader);

/* Adds those of the last moment. */
void sheet_decoder_add(const struct sheet_decoder *decoder, const struct decoded_texts *texts, struct sheets *sheets);

/* `to` must be zeroed, and needs freeing also on failure. */
bool sheet_decoder_copy(struct sheet_decoder *to, const struct sheet_decoder *from);
size_t sheet_decoder_size(const struct sheet_decoder *decoder);
void sheet_decoder_free(struct sheet_decoder *decoder);

#endif
