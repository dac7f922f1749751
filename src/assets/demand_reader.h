/* The demands in a segment. Only a slot that has changed is decoded again, and when none has, an update reads the
 * header alone. One thread at a time. */
#ifndef ASSETS_DEMAND_READER_H
#define ASSETS_DEMAND_READER_H

#include "assets/demand.h"
#include "segment/string_table.h"

/* Start with a zeroed reader. */
struct demand_reader {
    struct demand_list list;

    struct demand_slot *slots;
    size_t slot_count, slot_capacity;
    const struct demand **items;
    size_t item_capacity;
    uint64_t changes; /* the header's, at the last update that missed nothing */
    struct string_table labels;
    struct section_copy assets, worlds;
    struct error problem;
};

/* Brings `list` up to date. Damage becomes the list's warning, and the intact demands are kept. */
void demand_reader_update(struct demand_reader *demands, struct section_cache *cache, bool live);

/* Leaves it empty, and ready for another segment. */
void demand_reader_clear(struct demand_reader *demands);

#endif
