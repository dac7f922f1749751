/* Turns snapshots and marks into the bytes of a recording (recording/format.h), with no I/O. Each function adds whole
 * records to `out`. A zeroed encoder is ready. One thread at a time. */
#ifndef RECORDING_WRITE_ENCODER_H
#define RECORDING_WRITE_ENCODER_H

#include "recording/format.h"
#include "recording/write/code_encoder.h"
#include "recording/write/table_encoder.h"
#include "segment/segment_reader.h"

/* What a reader last saw under one name. */
struct encoded_row {
    int64_t fields[FIELD_COUNT];
    int64_t serial; /* of the last snapshot that had this name */
};

struct encoded_group {
    struct name_map names;
    struct encoded_row *rows; /* by name */
    size_t row_capacity;
    size_t *order; /* the names of the last snapshot's rows */
    size_t order_count, order_capacity;
};

struct encoder {
    bool of_peaks; /* it writes PEAK records, and leaves their code to encoder_put_code of the file's other encoder */
    struct name_map texts;
    struct encoded_group groups[GROUP_COUNT];
    struct code_encoder code;
    struct table_encoder tables;
    int64_t serial; /* of the last snapshot, from 1 */
    int64_t clock[CLOCK_FIELD_COUNT];
    struct buffer process;         /* the last such section */
    struct buffer record, section; /* under construction */
};

void encoder_put_header(struct buffer *out);

/* False if the snapshot is past the format's limits. Without `code` its site usages are left out. */
bool encoder_put_snapshot(struct encoder *encoder, struct buffer *out, const struct snapshot *snapshot,
                          const struct named_code *code);

void encoder_put_code(struct encoder *encoder, struct buffer *out, const struct named_code *code);
void encoder_put_mark(struct encoder *encoder, struct buffer *out, const struct mark *mark);
void encoder_put_omissions(struct encoder *encoder, struct buffer *out, const struct omissions *omissions);
void encoder_list_omissions(struct buffer *content, const struct omissions *omissions); /* with no header */
void encoder_put_end(struct buffer *out);
void encoder_free(struct encoder *encoder);

#endif
