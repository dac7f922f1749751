/* Which rows a budget applies to. Safe on any thread.
 *
 * Each row that a glob matches is held to the limit by itself. A budget that names a row in full overrides the globs,
 * and otherwise the tightest holds. A glob that begins with a wildcard matches tags alone. Letter case counts, unless
 * nothing would match. */
#ifndef BUDGET_BUDGET_MATCH_H
#define BUDGET_BUDGET_MATCH_H

#include "budget/budget.h"

/* What the budgets ask of one row. Zeroed, they ask nothing. */
struct row_limits {
    int64_t limit;
    bool has_limit;
    bool named;       /* the limit is from a budget that names the row in full */
    bool by_baseline; /* some budget compares the row with the baseline */
};

/* `limits` has an item for each row of the budget's group. Returns whether any row matched. */
bool budget_match_rows(const struct budget *budget, const struct capture_summary *summary, struct row_limits *limits);

/* Whether a budget has matched a row, and if not, what may explain that. */
struct budget_match {
    bool found;
    struct text likely; /* the subject that may have been meant, or "" */
    struct gap gap;     /* that could hide a matching row */
};

/* Fills in those of `likely` and `gap` that are still empty. */
void budget_match_explain(const struct capture_summary *summary, const struct budget *budget,
                          struct budget_match *match);

#endif
