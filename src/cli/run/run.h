/* One `llmtop run` in progress. Main thread only. */
#ifndef CLI_RUN_RUN_H
#define CLI_RUN_RUN_H

#include "cli/run/exit_scans.h"
#include "cli/run/family/scan_timer.h"
#include "cli/run/family/unseen.h"
#include "cli/run/launch/lock.h"
#include "cli/run/launch/log_file.h"
#include "cli/run/launch/program.h"
#include "cli/run/oom_kills.h"
#include "cli/run/outputs.h"
#include "cli/run/run_budgets.h"
#include "cli/run/run_cpu.h"

struct run {
    struct program_setup setup;
    struct program program;
    struct log_file log;
    struct run_lock lock;
    struct family family;
    struct descendants descendants;
    struct unseen_search unseen;
    struct run_tree tree;
    struct oom_kills oom_kills;
    struct outputs outputs;
    struct deferred_errors errors;
    struct run_budgets budgets;
    struct exit_scans exit_scans;
    struct run_cpu cpu;
    struct scan_timer scan_timer;

    int64_t untracked_since; /* 0 while the first program is tracked */
    bool preload_check_told; /* the user knows why it is not */
    bool stopped;            /* by us, at the user's wish */
};

/* run.c. A step does whatever is due and never waits. A wait lasts until the next step is due, and returns whether
 * llmtop was asked to end. */
void run_begin(struct run *run, bool headless);
void run_step(struct run *run);
bool run_wait(struct run *run);
void run_catch_up(struct run *run); /* a step that scans whether or not that is due */

void run_end(struct run *run); /* the last reading of the tree, and the closing of the captures */

/* headless.c and interactive.c each follow the program to its end. The second may leave it running. */
void run_headless(struct run *run);
void run_interactive(struct run *run);

/* Before the program starts: leaves the terminal and its keys to the console. */
bool run_claim_terminal(struct program_setup *setup, struct error *error);

/* outcome.c tells the user what became of the processes, and gives the exit status. `hidden` is the log whose
 * text the console kept from the terminal, or NULL. */
void run_tell_outcome(struct run *run, const struct log_file *hidden);
int run_status(const struct run *run);

/* summary.c tells who made the highest peak. It needs a family that keeps_highest. */
bool run_wants_summary(const struct arguments *arguments);
void run_tell_summary(struct run *run);

/* out_of_memory.c ends the run in good order if llmtop runs out of memory between these calls. */
void run_add_cleanups(struct run *run);
void run_remove_cleanups(void);

/* unused_options.c warns of rules and a --stacks tag that matched nothing, and of --graphics that saw no frame.
 * `stacks` may be NULL. */
void run_tell_unused_options(const struct run *run, const char *stacks);

#endif
