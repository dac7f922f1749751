/* One row against one limit, or a budget that found no row; and the words that report it. Safe on any thread. */
#ifndef BUDGET_BUDGET_CHECK_H
#define BUDGET_BUDGET_CHECK_H

#include "budget/budget.h"

/* From best to worst. */
enum budget_status {
    BUDGET_STATUS_WITHIN,
    BUDGET_STATUS_INCOMPLETE, /* not seen to be over, but what its gap hides could be */
    BUDGET_STATUS_OVER,
    BUDGET_STATUS_UNMEASURED, /* the row is there, and its peak or the baseline's is unavailable */
    BUDGET_STATUS_UNKNOWN,    /* the budget matched no row */
};

static inline bool budget_status_is_judged(enum budget_status status)
{
    return status == BUDGET_STATUS_WITHIN || status == BUDGET_STATUS_OVER;
}

struct budget_check {
    enum budget_status status;
    size_t group;
    enum row_class class;
    enum quantity quantity;
    char *name;         /* the row's; or the glob, if that matched none */
    char *program;      /* of the process that had this peak */
    const char *target; /* where several are judged apart; else NULL */
    int32_t pid;
    int64_t peak, limit; /* either may be UNAVAILABLE */
    struct gap gap;      /* the widest; a row without a peak is within its limit if the ceiling is */
    int64_t baseline;    /* the peak there, which is 0 for a new row */
    bool by_baseline;    /* the limit comes from the baseline, and not from a size */
    bool sampled, estimate;
    bool whole_is_within; /* the row's bound, or the heap or RSS of which it is a part, so that no spike matters */
    bool unmatched;
    const char *likely; /* if unmatched, the subject that may have been meant; or NULL. The result owns it. */

    /* A check of --no-growth has no peak, limit or class. Unless it is over, it is of a whole process. */
    bool is_growth;
    struct {
        int64_t bytes_per_second;
        int64_t duration; /* of the growth, or else of the capture */
        bool too_brief;   /* for any growth to show */
    } growth;
};

/* "budget", "baseline" or "growth". */
const char *budget_check_kind(const struct budget_check *check);

/* "gamesrv (4121)", as far as those are known, and then the target if there is one. */
struct text budget_check_process(const struct budget_check *check);

/* One sentence, such as "Audio peaked at 70.00 MiB, 6.00 MiB over its budget of 64.00 MiB". */
struct text budget_check_text(const struct budget_check *check);

/* Why the check is incomplete, and what to do about it; or "". */
struct text budget_check_cause(const struct budget_check *check);

#endif
