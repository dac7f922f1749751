/* The rows into which ProgramSize, MMIO and FMallocUnused open. One thread at a time. */
#ifndef SEGMENT_PART_ROWS_H
#define SEGMENT_PART_ROWS_H

#include "segment/rss/rss_reading.h"
#include "snapshot/stack_table.h"

/* Adds the libraries and files to Default and Platform, and to Default the parts of FMallocUnused. */
void part_rows_add(const struct rss_reading *measured, bool has_own_malloc, struct snapshot *snapshot);

/* Afterwards: a site usage for each caller that mapped a file. `code` must be no older than `accounts`. */
void part_rows_add_callers(const struct rss_reading *measured, const struct section_copy *accounts,
                           const struct stack_table *code, struct snapshot *snapshot);

#endif
