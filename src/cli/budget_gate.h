/* What `check`, `run` and the console do with budgets: load the baseline, and print the result. Main thread only. */
#ifndef CLI_BUDGET_GATE_H
#define CLI_BUDGET_GATE_H

#include "budget/budget_result.h"
#include "cli/arguments.h"

#include <stdio.h>

#define BUDGET_GATE_JUNIT_OPTION                                                                                     \
    {                                                                                                                \
        .name = "junit", .value = "FILE", OPTION_FIELD(OPTION_TEXT, junit), .help = "Write the verdict as JUnit XML" \
    }

#define BUDGET_GATE_GROWTH_OPTION                                                                            \
    {                                                                                                        \
        .name = "no-growth", OPTION_FIELD(OPTION_FLAG, no_growth), .help = "Fail on a row that keeps rising" \
    }

/* It points into itself and into the arguments, so it must not move. */
struct budget_gate {
    struct budget_limits limits;
    struct capture_summary baseline;
    struct budget_result result; /* the caller adds the processes */
    bool no_growth;
    const char *junit; /* or NULL */
};

/* Whether the user set any limit. */
bool budget_gate_is_wanted(const struct arguments *arguments);

/* Call budget_gate_close after a failure too. */
bool budget_gate_open(struct budget_gate *gate, const struct arguments *arguments, struct error *error);
void budget_gate_close(struct budget_gate *gate);

/* Closes the result, and prints the rows that are over and a summary, each line after `prefix`. With `all`, the rows
 * that are within their limits too. What could not be judged goes to standard error. */
enum budget_status budget_gate_tell(struct budget_gate *gate, FILE *out, const char *prefix, bool all);

/* Does nothing unless --junit was given. `failure`, unless NULL, is an error apart from the checks. */
bool budget_gate_write_junit(const struct budget_gate *gate, const char *failure, struct error *error);

#endif
