/* Turns tables into a recording's SECTION_TABLE. A zeroed encoder is ready. One thread at a time. */
#ifndef RECORDING_WRITE_TABLE_ENCODER_H
#define RECORDING_WRITE_TABLE_ENCODER_H

#include "base/buffer.h"
#include "base/name_map.h"
#include "snapshot/table.h"

struct number_list {
    int64_t *items;
    size_t count, capacity;
};

struct table_encoder {
    struct number_list *last; /* what a reader holds for each position among a snapshot's tables */
    size_t capacity;
    struct number_list next;
};

void table_encoder_put(struct table_encoder *encoder, struct buffer *out, struct name_map *texts,
                       const struct table *table, size_t position);
void table_encoder_free(struct table_encoder *encoder);

#endif
