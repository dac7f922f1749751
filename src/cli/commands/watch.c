#include "cli/budget_gate.h"
#include "cli/subcommand.h"
#include "term/term.h"

static int show(const struct arguments *arguments, const struct budget_limits *limits, struct error *error)
{
    const char *target = arguments->operands[0];
    struct seek_target place;
    const struct seek_target *start = NULL;
    struct source *source = target ? arguments_open_to_seek(arguments, &place, &start, error) : NULL;
    if (target && !source)
        return STATUS_BAD_INPUT;
    if (term_check(error))
        return status_of(term_run(source, start, arguments->read_options, limits, NULL, error));
    source_close(source);
    return STATUS_BAD_INPUT;
}

static int watch(const struct arguments *arguments, struct error *error)
{
    if (arguments->cpu && !arguments->operands[0])
        return status_of(error_set(error, "--cpu needs a PID; or pick a process, and type 'cpu on'"));
    struct budget_gate gate;
    const int status =
        budget_gate_open(&gate, arguments, error) ? show(arguments, &gate.limits, error) : STATUS_BAD_INPUT;
    budget_gate_close(&gate);
    return status;
}

static const struct option_spec options[] = {
    CPU_OPTION("Sample the process's stacks, as 'cpu on' does"),
    {0},
};

const struct subcommand watch_subcommand = {
    .name = "",
    .usage = "[TARGET]",
    .summary = "Open the console; with no TARGET, pick a tracked process",
    .syntax = {.options = options, .most = 1, .takes_read_options = true, .takes_budgets = true},
    .run = watch,
};
