/* Holds each program image of a run to the budgets, as it ends. Main thread only. */
#ifndef CLI_RUN_RUN_BUDGETS_H
#define CLI_RUN_RUN_BUDGETS_H

#include "cli/budget_gate.h"
#include "cli/run/deferred_errors.h"
#include "cli/run/family.h"

/* A zeroed referee judges nothing. */
struct run_budgets {
    bool wanted;
    struct budget_gate gate;
    struct family *family;
    struct deferred_errors *errors;
    enum budget_status status; /* once the run is over */

    bool needs_samples;           /* a budget is for rows whose peaks the segment does not keep */
    bool needs_frames;            /* one is for stats */
    bool baseline_is_met;         /* some image had the baseline's program */
    struct capture_summary first; /* the first process's last image, which is judged at the very end */

    int64_t highest_mark;     /* of RSS, in the images that have been judged */
    bool lacks_mark;          /* one of them was killed, and may have been larger than it was measured */
    int64_t killed_growth;    /* the most that one can have had which was never measured */
    bool baseline_was_killed; /* one that is held to the baseline */
    bool lost_child;          /* one of them forked a child that could make no segment */
    bool baseline_lost_child; /* one that is held to the baseline */
    struct error unseen_text;
    struct gap_cause unseen; /* for the verdict, which outlasts the family */

    struct checked_image {
        int32_t pid;
        int64_t started;
        struct source *source;
        struct capture_summary summary;
    } * images; /* the images that are being sampled */
    size_t count, capacity;
};

/* Before the program starts. Call run_budgets_close after a failure too. */
bool run_budgets_open(struct run_budgets *budgets, const struct arguments *arguments, struct error *error);
void run_budgets_close(struct run_budgets *budgets);

void run_budgets_follow(struct run_budgets *budgets, struct family *family, struct deferred_errors *errors);

/* Takes in frames before their ring drops them. Call it many times a second. */
void run_budgets_step(struct run_budgets *budgets);

/* Judges those that still run as they stand, and tells the verdict. */
void run_budgets_finish(struct run_budgets *budgets);

#endif
