/* What differs between two summaries, in one group. Changes borrow their names from the summaries. A zeroed list is
 * empty. One thread at a time. */
#ifndef BUDGET_CHANGES_H
#define BUDGET_CHANGES_H

#include "budget/capture_summary.h"

/* A row that one side lacks is 0 there, unless it is built in or `unknown_if_absent`, and then it is UNAVAILABLE. */
struct row_change {
    const char *name;
    enum quantity quantity;
    int64_t before, after;
    int64_t amount, peak, blocks; /* each is the later less the earlier */
    bool is_total;                /* or information: no part of a sum */
    bool estimate;
};

struct changes {
    struct row_change *items;
    size_t count, capacity;
    size_t unchanged; /* rows that are left out, since nothing is known to differ */
};

/* Compares the last values, or the peaks. The largest change either way comes first, and the totals last. Stats go unit
 * by unit, beginning with times. */
void changes_find(struct changes *changes, const struct capture_summary *before, const struct capture_summary *after,
                  size_t group, bool of_peaks);

void changes_free(struct changes *changes);

#endif
