#include "cli/run/run.h"
#include "base/text.h"
#include "base/xalloc.h"
#include "cli/message.h"
#include "cli/run/exec.h"
#include "cli/run/launch/environment.h"
#include "cli/run/launch/run_signals.h"
#include "cli/subcommand.h"
#include "wire/layout.h"

#include <string.h>
#include <unistd.h>

static bool check_usage(const struct arguments *arguments, struct error *error)
{
    if (arguments->exec && !run_exec_check_usage(arguments, error))
        return false;
    if (arguments->stacks && (strlen(arguments->stacks) > WIRE_MAX_NAME || strpbrk(arguments->stacks, "\"\r\n")))
        return error_set(error,
                         "--stacks takes a tag of at most %d bytes, with no quote or line break; use '*' for all",
                         WIRE_MAX_NAME);
    if (arguments->summary && arguments->no_summary)
        return error_set(error, "--summary and --no-summary contradict each other; give one");
    if (arguments->process && !arguments->save)
        return error_set(error, "--process chooses the process to record; add --save FILE");
    if (arguments->process && arguments->tree)
        return error_set(error, "--tree takes all the processes, and --process some; give either");
    if (arguments->format != NOT_GIVEN && !arguments->csv)
        return error_set(error, "--format is the format of the CSV files; add --csv DIR");
    if (arguments->interval != NOT_GIVEN && !arguments->csv && !arguments->save)
        return error_set(error, "--interval paces a capture; add --csv DIR or --save FILE");
    if ((arguments->csv && strcmp(arguments->csv, "-") == 0) || (arguments->save && strcmp(arguments->save, "-") == 0))
        return error_set(error, "run writes no capture to standard output, which is the program's; give a path");
    return true;
}

static int start_and_follow(struct run *run, const struct arguments *arguments, struct error *error)
{
    run->setup.output = run->log.fd;
    descendants_begin(&run->descendants);
    oom_kills_begin(&run->oom_kills);
    const int status = program_start(&run->program, &run->setup, error);
    if (status != STATUS_DONE)
        return status;
    if (run->setup.input >= 0)
        close(run->setup.input);

    run_begin(run, arguments->headless);
    if (arguments->headless)
        run_headless(run);
    else
        run_interactive(run);
    exit_scans_finish(&run->exit_scans);
    run_end(run);
    run_cpu_finish(&run->cpu);
    run_tell_unused_options(run, arguments->stacks);
    run_tell_outcome(run, arguments->headless ? NULL : &run->log);
    if (run->family.keeps_highest)
        run_tell_summary(run);
    exit_scans_tell(&run->exit_scans);
    run_budgets_finish(&run->budgets);
    return STATUS_DONE;
}

/* Returns STATUS_DONE if the program was started. */
static int run_under_lock(struct run *run, const struct arguments *arguments, struct error *error)
{
    const bool logged = arguments->log || !arguments->headless;
    if (!environment_prepare(&run->lock, arguments, error) || !outputs_prepare(&run->outputs, arguments, error) ||
        (logged && !log_file_open(&run->log, arguments->log, error)))
        return STATUS_RUN_FAILED;
    const int status = start_and_follow(run, arguments, error);
    log_file_close(&run->log, run->program.running || family_any_live(&run->family));
    exit_scans_free(&run->exit_scans);
    run_tree_free(&run->tree);
    family_free(&run->family);
    descendants_free(&run->descendants);
    return status;
}

static int run_in_folder(struct run *run, const struct arguments *arguments, struct error *error)
{
    if (!arguments->headless && !run_claim_terminal(&run->setup, error))
        return STATUS_BAD_INPUT;
    run_signals_hold(&run->setup.signals);
    if (!run_lock_take(&run->lock, error))
        return STATUS_RUN_FAILED;
    run_add_cleanups(run);
    const int status = run_under_lock(run, arguments, error);

    struct error sweep;
    run_lock_release(&run->lock, run->program.other_children);
    if (!run_lock_sweep(&run->lock, run->program.other_children, &sweep))
        deferred_errors_warn(&run->errors, &sweep);
    run_remove_cleanups();
    return status == STATUS_DONE ? run_status(run) : status;
}

/* The JUnit file is written first too: that finds a bad path early, and leaves no old result if llmtop is killed. */
static int run_and_report(struct run *run, const struct arguments *arguments, struct error *error)
{
    const struct budget_gate *gate = &run->budgets.gate;
    if (!budget_gate_write_junit(gate, "the run did not finish", error))
        return STATUS_RUN_FAILED;
    const int status = run_in_folder(run, arguments, error);
    const bool judged = status == STATUS_DONE || (run->budgets.status != BUDGET_STATUS_WITHIN && !run->errors.failed &&
                                                  program_status(&run->program) == STATUS_DONE);
    struct error failure;
    const struct text trouble = text_format("the run ended with status %d; see its log", status);
    if (budget_gate_write_junit(gate, judged ? NULL : trouble.text, &failure))
        return status;
    message("%s", failure.text);
    return judged ? STATUS_RUN_FAILED : status;
}

static int run_program(const struct arguments *arguments, struct error *error)
{
    xalloc_set_exit_status(STATUS_RUN_FAILED);
    if (arguments->exec)
        return check_usage(arguments, error) ? run_exec(arguments, error) : STATUS_BAD_INPUT;
    struct run run = {
        .family = {.read_options = arguments->read_options, .keeps_highest = run_wants_summary(arguments)},
        .setup = {.words = arguments->operands, .input = -1},
        .cpu = {.wanted = arguments->cpu || arguments->graphics,
                .tells = arguments->headless && !arguments->save && !arguments->no_summary},
        .exit_scans.wanted = arguments->scan,
        .tree.is_asked_for = arguments->tree,
        .log.fd = -1};
    const bool ready = check_usage(arguments, error) && run_budgets_open(&run.budgets, arguments, error);
    const int status = ready ? run_and_report(&run, arguments, error) : STATUS_BAD_INPUT;
    run_budgets_close(&run.budgets);
    run_signals_follow_interrupt(&run.program);
    return status;
}

static const struct option_spec options[] = {
    {.name = "headless", OPTION_FIELD(OPTION_FLAG, headless), .help = "No console; the program keeps its streams"},
    {.name = "exec", OPTION_FIELD(OPTION_FLAG, exec), .help = "Become the program, which keeps this PID"},
    {.name = "summary", OPTION_FIELD(OPTION_FLAG, summary), .help = "At exit, print who made the peak, and any growth"},
    {.name = "no-summary", OPTION_FIELD(OPTION_FLAG, no_summary), .help = "Do not, even when headless on a terminal"},
    {.name = "tagsets",
     .value = "LIST",
     OPTION_FIELD(OPTION_SETS, sets),
     .help = "Tag sets to switch on, as in Threads,Sizes"},
    {.name = "stacks",
     .value = "TAG",
     OPTION_FIELD(OPTION_TEXT, stacks),
     .help = "Record every stack under TAG; '*' for all"},
    {.name = "graphics",
     OPTION_FIELD(OPTION_FLAG, graphics),
     .help = "Frames and memory of OpenGL and Vulkan, and --cpu"},
    CPU_OPTION("Sample stacks, for 'stat cpu' and hitches"),
    {.name = "csv", .value = "DIR", OPTION_FIELD(OPTION_TEXT, csv), .help = "Write CSV files for each lasting process"},
    FORMAT_OPTION,
    INTERVAL_OPTION("Between moments (CSV 5, --save 1); 0 for every frame"),
    {.name = "save",
     .value = "FILE",
     OPTION_FIELD(OPTION_TEXT, save),
     .help = "Record the run's processes in one file"},
    {.name = "process",
     .value = "GLOB",
     OPTION_FIELD(OPTION_TEXT, process),
     .help = "Record only the programs of this name"},
    {.name = "log", .value = "FILE", OPTION_FIELD(OPTION_TEXT, log), .help = "Append the program's output to FILE"},
    SCAN_OPTION("Check each process for leaks as it exits"),
    BUDGET_GATE_JUNIT_OPTION,
    BUDGET_GATE_GROWTH_OPTION,
    {0},
};

const struct subcommand run_subcommand = {
    .name = "run",
    .usage = "[OPTION]... [--] PROGRAM [ARG]...",
    .summary = "Start a program, and track it and its descendants",
    .details = "The exit status is the program's own, or 128+N if signal N ended it; 126 or 127\n"
               "if it could not be started; 125 if llmtop failed or nothing was tracked; 2 if\n"
               "a budget matched no row, or something unseen could have broken it; 124 if a\n"
               "process was over its budget.\n",
    .syntax = {.options = options,
               .required = {"PROGRAM"},
               .most = SIZE_MAX,
               .options_first = true,
               .takes_read_options = true,
               .takes_budgets = true},
    .run = run_program,
};
