/* The rows of the budget group "scan", which are sizes from a scan's tables. One thread at a time. */
#ifndef BUDGET_SCAN_ROWS_H
#define BUDGET_SCAN_ROWS_H

#include "budget/capture_summary.h"

/* Appends them to the Default group of `rows`. */
void scan_rows_add(struct snapshot *rows, const struct tables *tables);

/* Whether the glob asks about lost blocks that the scan would have listed, so that no row means none. */
bool scan_rows_absence_is_zero(const struct capture_summary *summary, const char *glob);

/* Why the scan may have missed blocks of that row. */
struct gap scan_rows_gap(const struct capture_summary *summary, const struct capture_summary_row *row);

/* For a process of which no scan was seen. */
extern const struct gap_cause scan_rows_unscanned;

#endif
