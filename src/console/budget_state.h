/* The budgets that the console shows, and how the moment in view stands to them. A zeroed struct has none. One thread
 * at a time. */
#ifndef CONSOLE_BUDGET_STATE_H
#define CONSOLE_BUDGET_STATE_H

#include "budget/budget_result.h"

enum { MAX_BREACHES = 4 };

struct budgeting {
    struct budgets budgets;
    const struct digest *baseline; /* or NULL */
    struct tolerance tolerance;

    struct digest stats; /* of the moments in view so far; its other groups are empty */
    struct verdict verdict;
    struct error warnings[MAX_BREACHES + 2];
    size_t warning_count;
};

/* Copies the budgets. The baseline must outlast the struct. */
bool budgeting_adopt(struct budgeting *budgeting, const struct criteria *criteria);

void budgeting_judge(struct budgeting *budgeting, const struct snapshot *moment);

/* Leaves it with no budgets and no baseline. */
void budgeting_clear(struct budgeting *budgeting);

#endif
