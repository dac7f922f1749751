/* Holds each program image of a run to the budgets, as it ends, and under --tree all of them as one too.
 * Main thread only. */
#ifndef CLI_RUN_RUN_BUDGETS_H
#define CLI_RUN_RUN_BUDGETS_H

#include "cli/budget_gate.h"
#include "cli/growth_gate.h"
#include "cli/run/deferred_errors.h"
#include "cli/run/run_tree.h"

/* Zeroed, it judges nothing. */
struct run_budgets {
    bool wanted;
    struct budget_gate gate;
    struct family *family;
    struct deferred_errors *errors;
    enum budget_status status; /* once the run is over */

    bool needs_samples;           /* a budget is for rows whose peaks the segment does not keep */
    bool needs_frames;            /* a budget is for stats */
    bool baseline_is_met;         /* some image had the baseline's program */
    struct capture_summary first; /* the first process's last image, which is judged at the very end */

    int64_t highest_mark;     /* of RSS, in the images that have been judged */
    bool lacks_mark;          /* a judged image was killed, and may have been larger than it was measured */
    int64_t killed_growth;    /* the most that an image can have had that was never measured */
    bool baseline_was_killed; /* an image that is held to the baseline was killed */
    bool lost_child;          /* a judged image forked a child that could make no segment */
    bool baseline_lost_child; /* an image that is held to the baseline did */
    struct text unseen_text;
    struct gap_cause unseen; /* for the result, which outlasts the family */

    struct checked_image {
        int32_t pid;
        int64_t started;
        struct source *source;
        struct capture_summary summary;
        struct growth_gate *growth; /* NULL without --no-growth */
    } * images;                     /* the images that are being sampled */
    size_t count, capacity;
    struct capture_summary tree;
    struct omissions missed_by_tree;
};

/* Before the program starts. Call run_budgets_close after a failure too. */
bool run_budgets_open(struct run_budgets *budgets, const struct arguments *arguments, struct error *error);
void run_budgets_close(struct run_budgets *budgets);

void run_budgets_follow(struct run_budgets *budgets, struct family *family, struct deferred_errors *errors);

/* Takes in frames before their ring drops them. Call it many times a second. */
void run_budgets_step(struct run_budgets *budgets);

/* For each reading of a tree that was asked for. The last is judged, and comes even if the tree was never read. */
void run_budgets_see_tree(struct run_budgets *budgets, const struct run_tree *tree, bool last);

/* Judges the processes that still run as they stand, and prints the result. */
void run_budgets_finish(struct run_budgets *budgets);

#endif
