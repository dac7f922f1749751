/* The peaks of one or more processes, checked against their budgets. A result keeps its own copy of every text. A
 * zeroed result is empty. One thread at a time. */
#ifndef BUDGET_BUDGET_RESULT_H
#define BUDGET_BUDGET_RESULT_H

#include "budget/budget_check.h"
#include "budget/budget_match.h"

struct budget_limits {
    const struct budgets *budgets;
    const struct capture_summary *baseline; /* or NULL */
    struct tolerance tolerance;
};

struct budget_result {
    struct budget_check *checks;
    size_t count, capacity;
    size_t processes; /* an exec begins another */
    size_t execs;
    size_t unmeasured; /* processes that lacked a peak which a budget needs, and any bound for it */
    const char *target;

    bool some_unscanned;
    struct name_map rows[CAPTURE_SUMMARY_GROUPS][2]; /* to indexes in `checks`, by group and by_baseline */
    struct budget_match *matched;                    /* for each budget */
    size_t matched_capacity;
};

/* The processes that follow get checks of their own, under this name. It must outlast the result. */
void budget_result_begin_target(struct budget_result *result, const char *name);

/* Judges one process; `limits` must have the same budgets each time. A row gets a check for each process that is
 * over, or else a single check, for the worst process. */
void budget_result_add(struct budget_result *result, const struct budget_limits *limits,
                       const struct capture_summary *summary);

/* A check of growth in one process. Of the processes that pass, the longest stands for all. */
void budget_result_add_growth(struct budget_result *result, struct budget_check check, const char *name,
                              const struct capture_summary *summary);

/* After the last process: others, which were not judged, may have had as much as the gap's ceiling in any row of those
 * classes. Limits from the baseline count too if `with_baseline`. The cause must outlast the result. */
void budget_result_add_unseen(struct budget_result *result, struct gap gap, uint32_t classes, bool with_baseline);

/* Call it last. Adds the budgets that matched nothing, and sorts the checks: the worst status first, then the fullest.
 */
void budget_result_close(struct budget_result *result, const struct budgets *budgets);

/* Adds and closes, for one capture. */
void budget_result_judge(struct budget_result *result, const struct budget_limits *limits,
                         const struct capture_summary *summary);

void budget_result_free(struct budget_result *result);

/* The worst status of the checks. With no checks, nothing was judged, and that is BUDGET_STATUS_UNMEASURED. */
enum budget_status budget_result_status(const struct budget_result *result);

/* The limit that a row of the snapshot is held to, in a closed result; or UNAVAILABLE. A summary group that is one
 * whole tag shares that tag's. */
int64_t budget_result_limit(const struct budget_result *result, const struct snapshot *snapshot, enum group_id group,
                            const struct row *row);

#endif
