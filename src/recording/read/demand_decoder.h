/* The demands of a recording (RECORD_DEMANDS in recording/format.h). Finished demands stay after the program has
 * dropped them, while there is room. It trusts no byte. A zeroed decoder is empty. One thread at a time. */
#ifndef RECORDING_READ_DEMAND_DECODER_H
#define RECORDING_READ_DEMAND_DECODER_H

#include "assets/demand_store.h"
#include "base/varint.h"

struct demand_decoder {
    struct demand_list list;
    struct demand_store store;
};

/* False if the record makes no sense. */
bool demand_decoder_take(struct demand_decoder *decoder, struct varint_reader content);
void demand_decoder_free(struct demand_decoder *decoder);

#endif
