/* The resident bytes of the program's own mappings, by platform tag and account. One thread at a time. */
#ifndef SEGMENT_RSS_MAPPING_RSS_H
#define SEGMENT_RSS_MAPPING_RSS_H

#include "base/id_index.h"

struct holding {
    uint32_t tag;
    uint32_t account; /* as a range named it, so it is not checked */
    int64_t bytes;
    bool estimate;
};

/* Zeroed, it is empty. */
struct holdings {
    struct holding *items;
    size_t count, capacity;
    struct id_index index;
    int64_t bytes; /* of all together */
};

/* Merges it with the one of the same tag and account. False when out of memory. */
bool holdings_add(struct holdings *holdings, const struct holding *holding);

void holdings_clear(struct holdings *holdings);
void holdings_free(struct holdings *holdings);

#endif
