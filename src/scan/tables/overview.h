/* The head of each of a scan's tables in one short table: the first thing that a user sees. One thread at a time. */
#ifndef SCAN_TABLES_OVERVIEW_H
#define SCAN_TABLES_OVERVIEW_H

#include "scan/tables/scan_tables.h"

enum { OVERVIEW_NOTE = SCAN_COMMON_COLUMNS }; /* the column "note" */

struct overview_options {
    size_t rows;    /* under each heading */
    size_t callers; /* under each function that has lost blocks */
    bool leaks_only;
};

/* Its rows are in the order of reading, and link to the command of their view. NULL if `from` holds no scan. */
struct table *scan_overview_add(struct tables *to, const struct tables *from, const struct overview_options *options);

#endif
