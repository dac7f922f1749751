/* Turns lists of demands into the records of a recording (RECORD_DEMANDS in recording/format.h), each demand when it
 * has changed. A zeroed encoder is ready. One thread at a time. */
#ifndef RECORDING_WRITE_DEMAND_ENCODER_H
#define RECORDING_WRITE_DEMAND_ENCODER_H

#include "assets/demand.h"
#include "base/buffer.h"

struct demand_encoder {
    uint64_t version;
    struct encoded_demand *last; /* of the last list, by key */
    size_t last_count;
    struct buffer record, entry; /* under construction */
};

/* Adds whole records to `out`. The lists must be of one source. */
void demand_encoder_put(struct demand_encoder *encoder, struct buffer *out, const struct demand_list *list);
void demand_encoder_free(struct demand_encoder *encoder);

#endif
