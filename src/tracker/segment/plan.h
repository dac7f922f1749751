/* Where the sections of a new segment go, and how large they are. Any thread. */
#ifndef TRACKER_SEGMENT_PLAN_H
#define TRACKER_SEGMENT_PLAN_H

#include "wire/layout.h"

#include <stdbool.h>
#include <stddef.h>

struct segment_plan {
    struct wire_section sections[WIRE_SECTION_COUNT];
    size_t first_part; /* the header, the packed items and the first page of READING, which are committed as one */
    size_t size;
};

/* Whether a forked child publishes that section's items again. */
bool plan_is_inherited(enum wire_section_id id);

/* `expected` has the number of items that each section is about to get. The size passes `limit` only if no plan fits.
 */
void plan_segment(struct segment_plan *plan, const uint32_t expected[WIRE_SECTION_COUNT], bool for_stacks,
                  uint64_t limit);

#endif
