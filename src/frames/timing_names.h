/* Keeps a timing's groups, stats and paths up to date with a segment, and knows its lanes and nodes. One thread at a
 * time. */
#ifndef FRAMES_TIMING_NAMES_H
#define FRAMES_TIMING_NAMES_H

#include "frames/timing.h"
#include "segment/string_table.h"

/* Zeroed, they are empty. */
struct timing_tables {
    struct label_list labels;
    struct section_copy nodes; /* as of the last update */
    const char *threads[WIRE_MAX_LANES];
    size_t lane_count;
};

/* Call it after copying whatever refers to the tables. */
bool timing_tables_update(struct timing_tables *tables, struct timing *timing, struct reader *reader,
                          struct error *error);
void timing_tables_free(struct timing_tables *tables);

/* Fills in where a node's scope stands in `frame`, to which it is about to be appended. False if that node cannot be.
 */
bool timing_tables_place(const struct timing_tables *tables, const struct timing *timing,
                         const struct timed_frame *frame, int64_t node, struct timed_scope *scope);

#endif
