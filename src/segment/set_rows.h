/* The rows of a tag set that comes from scopes. It may have 100,000, so each is named once, and all snapshots share the
 * names. Zero means empty. One thread at a time. */
#ifndef SEGMENT_SET_ROWS_H
#define SEGMENT_SET_ROWS_H

#include "segment/heap/heap_counters.h"
#include "snapshot/snapshot.h"

struct set_rows {
    struct shared_names *names;
    struct set_row *by_id;
    size_t capacity;

    /* Of the latest snapshot's group. */
    size_t row_count;
    uint64_t rows_version, appended_to;
};

static inline void show_total(struct row *row, const struct tag_total *total)
{
    row->bytes = total->bytes;
    row->peak = total->peak;
    row->blocks = total->blocks;
    row->allocated = total->allocated;
    row->allocations = total->allocations;
    row->resident = total->bytes;
}

/* Fills the set's group, which must be empty. On failure the snapshot's out_of_memory is set. */
void set_rows_add(struct set_rows *rows, enum wire_set set, const struct tag_names *names,
                  const struct tag_totals *totals, struct snapshot *snapshot);

/* The row that set_rows_add has just given to one of the totals, or NO_PARENT. */
uint32_t set_rows_index(const struct set_rows *rows, size_t id);

void set_rows_free(struct set_rows *rows);

#endif
