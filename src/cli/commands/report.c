#include "cli/budget_gate.h"
#include "cli/progress.h"
#include "cli/subcommand.h"
#include "cli/write_output.h"
#include "export/html/html.h"

static void show_progress(const char *target, double fraction)
{
    progress_show("Charting", target, fraction);
}

static bool add_target(struct buffer *page, const struct arguments *arguments, size_t index,
                       const struct html_options *options, struct error *error)
{
    struct source *source = arguments_open_joined(arguments, index, error);
    if (!source)
        return false;
    const bool done = html_add_capture(page, source, arguments->operands[index], options, error);
    progress_end();
    source_close(source);
    return done;
}

static bool write_page(const struct arguments *arguments, const struct budget_limits *limits, struct error *error)
{
    const struct html_options wanted = {.limits = limits, .progress = show_progress};
    struct buffer page = {0};
    bool done = true;
    html_begin(&page);
    for (size_t i = 0; done && i < arguments->operand_count; i++)
        done = !arguments->operands[i] || add_target(&page, arguments, i, &wanted, error);
    html_end(&page);
    done = done && write_output(&page, arguments->output, error);
    buffer_free(&page);
    return done;
}

static int report(const struct arguments *arguments, struct error *error)
{
    if (!arguments->output)
        return status_of(error_set(error, "report needs a file to write; add -o FILE.html"));
    struct budget_gate gate;
    const bool done = budget_gate_open(&gate, arguments, error) &&
                      write_page(arguments, budget_gate_is_wanted(arguments) ? &gate.limits : NULL, error);
    budget_gate_close(&gate);
    return status_of(done);
}

static const struct option_spec options[] = {
    OUTPUT_OPTION("FILE", "The page to write, or - for standard output"),
    SCAN_OPTION("Scan the live heap first, as 'llmtop scan' does"),
    {0},
};

const struct subcommand report_subcommand = {
    .name = "report",
    .usage = "TARGET... -o FILE.html [OPTION]...",
    .summary = "Write charts and tables as one HTML file",
    .details = "The page needs no network, and has a part for each capture. It shows budgets,\n"
               "but a broken one does not fail the command; 'llmtop check' is the gate.\n",
    .syntax = {.options = options,
               .required = {"TARGET"},
               .most = SIZE_MAX,
               .takes_read_options = true,
               .takes_budgets = true},
    .run = report,
};
