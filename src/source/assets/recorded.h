/* The demands of a recording (RECORD_DEMANDS in wire/recording.h). Those that finished stay after the program has
 * dropped them, while there is room. Zeroed, there are none. One thread at a time. */
#ifndef SOURCE_ASSETS_RECORDED_H
#define SOURCE_ASSETS_RECORDED_H

#include "base/varint.h"
#include "source/assets/demand_store.h"

struct recorded_demands {
    struct demand_list list;
    struct demand_store store;
    bool out_of_memory;
};

/* False if the record makes no sense, or if memory ran out. */
bool recorded_demands_take(struct recorded_demands *recorded, struct varint_reader content);
void recorded_demands_free(struct recorded_demands *recorded);

#endif
