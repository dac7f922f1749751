/* The budgets that the console shows, and the result of checking the shown snapshot against them. A zeroed struct has
 * none. One thread at a time. */
#ifndef CONSOLE_BUDGET_STATE_H
#define CONSOLE_BUDGET_STATE_H

#include "base/text.h"
#include "budget/budget_result.h"

enum { MAX_BREACHES = 4 };

struct budget_state {
    struct budgets budgets;
    const struct capture_summary *baseline; /* or NULL */
    struct tolerance tolerance;

    struct capture_summary stats; /* the stats' peaks in the snapshots shown so far; other groups are empty */
    struct budget_result result;
    struct text warnings[MAX_BREACHES + 3];
    size_t warning_count;
};

/* Copies the budgets. The baseline must outlast the struct. */
void budget_state_set(struct budget_state *budget_state, const struct budget_limits *limits);

void budget_state_judge(struct budget_state *budget_state, const struct snapshot *snapshot);

/* Leaves it with no budgets and no baseline. */
void budget_state_clear(struct budget_state *budget_state);

#endif
