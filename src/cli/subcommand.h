/* What a subcommand gives to main, which derives dispatch, parsing and help from it. Main thread only. */
#ifndef CLI_SUBCOMMAND_H
#define CLI_SUBCOMMAND_H

#include "cli/arguments.h"

enum status {
    STATUS_DONE = 0,
    STATUS_CHECK_FAILED = 1,
    STATUS_BAD_INPUT = 2, /* also wrong usage, and output that could not be written */
    STATUS_OVER_BUDGET = 124,
    STATUS_RUN_FAILED = 125,
    STATUS_CANNOT_START = 126,
    STATUS_NOT_FOUND = 127,
    STATUS_SIGNAL = 128, /* plus its number */
};

struct subcommand {
    const char *name;    /* "" for the console, which needs none */
    const char *usage;   /* what follows the name */
    const char *summary; /* one line, for the list of subcommands */
    const char *details; /* whole lines, for its own help */
    struct syntax syntax;

    /* Returns the exit status. Main prints `error` if it was set, and checks standard output. */
    int (*run)(const struct arguments *arguments, struct error *error);
};

extern const struct subcommand watch_subcommand, run_subcommand, csv_subcommand, exec_subcommand, dump_subcommand,
    list_subcommand, clean_subcommand, record_subcommand, stacks_subcommand, check_subcommand, diff_subcommand;
extern const struct subcommand pprof_subcommand, prometheus_subcommand;
extern const struct subcommand attach_subcommand, detach_subcommand;
extern const struct subcommand report_subcommand, scan_subcommand, trace_subcommand;

static inline int status_of(bool done)
{
    return done ? STATUS_DONE : STATUS_BAD_INPUT;
}

#endif
