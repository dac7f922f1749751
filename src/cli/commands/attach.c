#include "source/attach.h"

#include "cli/subcommand.h"
#include "target/target.h"
#include "term/term.h"

#include <stdio.h>

static bool read_pid(const struct arguments *arguments, int32_t *pid, struct error *error)
{
    const char *text = arguments->operands[0];
    *pid = target_pid(text);
    return *pid != 0 || error_set(error, "'%.100s' is not a PID; 'ps' lists them", text);
}

static bool record_stacks(const struct arguments *arguments, struct error *error)
{
    struct source *source = arguments_open_moment(arguments, arguments->operands[0], error);
    const bool done = source && source_record_stacks(source, arguments->stacks, error);
    source_close(source);
    return done;
}

static int attach(const struct arguments *arguments, struct error *error)
{
    int32_t pid;
    if (!read_pid(arguments, &pid, error) || (!arguments->headless && !term_check(error)) ||
        !(arguments->tree ? attach_tree : attach_process)(pid, error) ||
        (arguments->stacks && !record_stacks(arguments, error)))
        return STATUS_BAD_INPUT;
    if (!arguments->headless)
        return watch_subcommand.run(arguments, error);
    if (arguments->tree)
        printf("The tree is tracked. 'llmtop --tree %d' shows it, and 'llmtop detach --tree %d' ends that.\n", pid,
               pid);
    else if (attach_was_started_tracked(pid))
        printf("Process %d has been tracked since its start. 'llmtop %d' shows it.\n", pid, pid);
    else
        printf("Process %d is tracked. 'llmtop %d' shows it, and 'llmtop detach %d' ends that.\n", pid, pid, pid);
    return STATUS_DONE;
}

static int detach(const struct arguments *arguments, struct error *error)
{
    int32_t pid;
    return status_of(read_pid(arguments, &pid, error) && (arguments->tree ? detach_tree : detach_process)(pid, error));
}

static const struct option_spec options[] = {
    {.name = "headless", OPTION_FIELD(OPTION_FLAG, headless), .help = "Return at once, with no console"},
    {.name = "stacks",
     .value = "TAG",
     OPTION_FIELD(OPTION_TEXT, stacks),
     .help = "Record every stack under TAG; '*' for all"},
    {0},
};

const struct subcommand attach_subcommand = {
    .name = "attach",
    .usage = "PID [OPTION]...",
    .summary = "Load the tracker into a running process, and open the console",
    .details = "What it has allocated before stands in (earlier). It stays tracked when the\n"
               "console closes, until 'llmtop detach PID'. With --tree, so do its descendants.\n",
    .syntax = {.options = options, .required = {"PID"}, .most = 1, .takes_read_options = true, .takes_budgets = true},
    .run = attach,
};

static const struct option_spec detach_options[] = {
    {.name = "tree", OPTION_FIELD(OPTION_FLAG, tree), .help = "In its descendants too"},
    {0},
};

const struct subcommand detach_subcommand = {
    .name = "detach",
    .usage = "PID [--tree]",
    .summary = "End the tracking that attach began",
    .details = "The tracker's memory is given back, and a later attach begins anew.\n",
    .syntax = {.options = detach_options, .required = {"PID"}, .most = 1},
    .run = detach,
};
