/* The resident bytes of the program's own mappings, by platform tag and account. One thread at a time. */
#ifndef SEGMENT_RSS_MAPPING_RSS_H
#define SEGMENT_RSS_MAPPING_RSS_H

#include "base/id_index.h"

struct account_rss {
    uint32_t tag;
    uint32_t account; /* from the segment, and unchecked */
    int64_t bytes;
    bool estimate;
};

/* Zero means empty. */
struct mapping_rss {
    struct account_rss *items;
    size_t count, capacity;
    struct id_index index;
    int64_t bytes; /* of all together */
};

/* Adds to the entry with the same tag and account. False when out of memory. */
bool mapping_rss_add(struct mapping_rss *mapping_rss, const struct account_rss *account_rss);

void mapping_rss_clear(struct mapping_rss *mapping_rss);
void mapping_rss_free(struct mapping_rss *mapping_rss);

#endif
