/* Applies a recording's records (recording/format.h) in order, and makes a snapshot of the state so far. It does no I/O
 * and trusts no byte, and its memory grows no faster than its input (quota.h). A zeroed decoder stands at the start.
 * One thread at a time. */
#ifndef RECORDING_READ_DECODER_H
#define RECORDING_READ_DECODER_H

#include "recording/read/code_decoder.h"
#include "recording/read/stale_rss.h"
#include "recording/read/table_decoder.h"
#include "segment/segment_reader.h"

struct decoded_row {
    const char *name;
    size_t length;
    enum builtin_row named; /* what builtin_row_named says */
    int64_t fields[FIELD_COUNT];
    int64_t ruled_in; /* the last snapshot, counted from 1, in which rules filled it */
};

struct decoded_run {
    size_t first, length;
};

struct decoded_group {
    bool on;
    struct decoded_row *rows; /* by name */
    size_t row_count, row_capacity;
    struct decoded_run *runs;
    size_t run_count, run_capacity;
    uint64_t rows_version; /* of those runs */
};

struct decoder {
    struct string_arena *pool; /* holds the texts and the rows' names */
    struct decoded_texts texts;

    int64_t snapshot_count;
    size_t heap_name; /* Default's Heap among its names, from 1; or 0 */
    int64_t clock[CLOCK_FIELD_COUNT];
    struct stale_rss stale_rss;
    struct snapshot process; /* has no rows */
    struct decoded_group groups[GROUP_COUNT];
    struct code_decoder code;
    struct table_decoder tables;
    struct quota quota;
};

/* Takes a TEXTS, SNAPSHOT, CODE or OMISSIONS record, and skips any other. The cost follows the record's size and not
 * the number of rows. False if the content makes no sense; only decoder_free then remains. */
bool decoder_take(struct decoder *decoder, uint32_t type, struct varint_reader content);

/* Fills in the last snapshot that was taken, whose usages refer to `code`. False if that needs more than the quota, and
 * so the file is damaged. */
bool decoder_snapshot(const struct decoder *decoder, const struct stack_table *code, struct snapshot *snapshot);

/* That snapshot's heap, or UNAVAILABLE, at no cost. */
int64_t decoder_heap(const struct decoder *decoder);

/* `to` must be zeroed. It borrows the texts, so the decoder that read them must outlast it. */
void decoder_copy(struct decoder *to, const struct decoder *from);

/* About the bytes that such a copy takes. */
size_t decoder_size(const struct decoder *decoder);

void decoder_free(struct decoder *decoder);

bool decoder_read_mark(struct varint_reader content, struct mark *mark);

#endif
