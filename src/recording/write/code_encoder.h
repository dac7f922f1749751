/* Writes the bodies of a recording's CODE and USAGES sections.  A zeroed encoder is
 * ready. One thread at a time. */
#ifndef RECORDING_WRITE_CODE_ENCODER_H
#define RECORDING_WRITE_CODE_ENCODER_H

#include "base/buffer.h"
#include "base/name_map.h"
#include "recording/format.h"
#include "snapshot/snapshot.h"
#include "snapshot/stack_table.h"

/* A stack table, and a callback that names its sites. A site is asked for again only while its function has no name. */
struct named_code {
    const struct stack_table *code;
    struct code_name (*name)(void *context, uint32_t site);
    void *context;
};

struct code_encoder {
    struct stack_table written; /* only its start and its counts, which are 0 before the first section */
    uint32_t *nameless;         /* the sites that were written without a function's name */
    size_t nameless_count, nameless_capacity;
    int64_t (*site_usages)[USAGE_FIELD_COUNT]; /* what a reader last saw at each position */
    size_t site_usage_capacity;
};

/* False if nothing is new, and so nothing was written. */
bool code_encoder_put_code(struct code_encoder *encoder, struct buffer *out, struct name_map *texts,
                           const struct named_code *from);

void code_encoder_put_usages(struct code_encoder *encoder, struct buffer *out, struct name_map *texts,
                             const struct snapshot *snapshot);

void code_encoder_free(struct code_encoder *encoder);

#endif
