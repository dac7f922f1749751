#include "budget/source_summary.h"
#include "cli/budget_gate.h"
#include "cli/message.h"
#include "cli/subcommand.h"
#include "cli/summarizer.h"
#include "export/json_verdict.h"

static bool judge_source(struct budget_gate *gate, struct source *source, const char *name, struct error *error)
{
    struct growth_gate growth = {0};
    struct summarizer summarizer = {.name = name, .growth = gate->no_growth ? &growth : NULL};
    if (!gate->no_growth && !source_summary_needs_code(source, &gate->limits))
        source_want_past_code(source, PAST_CODE_NOWHERE);
    const bool done = summarizer_read(&summarizer, source, error);
    if (done) {
        budget_result_add(&gate->result, &gate->limits, &summarizer.summary);
        summarizer_tell_warnings(&summarizer);
    }
    if (done && gate->no_growth)
        growth_gate_judge(&growth, &summarizer.summary, &gate->result);
    if (done && summarizer.snapshot.state == PROCESS_DEAD && !summarizer.snapshot.stopped)
        message("%s: the program crashed or was killed, so these are its peaks up to then", name);
    summarizer_free(&summarizer);
    growth_gate_free(&growth);
    return done;
}

static bool judge_target(struct budget_gate *gate, const struct arguments *arguments, size_t index, struct error *error)
{
    char **targets = arguments->operands;
    struct source *source = arguments_open_joined(arguments, index, error);
    if (!source)
        return false;
    bool is_alone = index == 0;
    for (size_t i = 1; i < arguments->operand_count; i++)
        is_alone &= !targets[i];
    if (!is_alone)
        budget_result_begin_target(&gate->result, targets[index]);
    const bool done = judge_source(gate, source, targets[index], error);
    source_close(source);
    return done;
}

static void print_json(const struct budget_result *result)
{
    json_t *verdict = json_verdict(result);
    json_dumpf(verdict, stdout, JSON_INDENT(2));
    putchar('\n');
    json_decref(verdict);
}

static int judge(struct budget_gate *gate, const struct arguments *arguments, struct error *error)
{
    for (size_t i = 0; i < arguments->operand_count; i++) {
        if (arguments->operands[i] && !judge_target(gate, arguments, i, error)) {
            struct error second;
            if (!budget_gate_write_junit(gate, error->text, &second))
                message("%s", second.text);
            return STATUS_BAD_INPUT;
        }
    }
    const enum budget_status status = budget_gate_tell(gate, arguments->json ? stderr : stdout, "", arguments->all);
    if (arguments->json)
        print_json(&gate->result);
    if (!budget_gate_write_junit(gate, NULL, error) || !budget_status_is_judged(status))
        return STATUS_BAD_INPUT;
    return status == BUDGET_STATUS_OVER ? STATUS_CHECK_FAILED : STATUS_DONE;
}

static int check(const struct arguments *arguments, struct error *error)
{
    if (!budget_gate_is_wanted(arguments))
        return status_of(
            error_set(error, "check needs a limit; add --budget TAG=SIZE, --budgets, --baseline or --no-growth"));
    struct budget_gate gate;
    const int status = budget_gate_open(&gate, arguments, error) ? judge(&gate, arguments, error) : STATUS_BAD_INPUT;
    budget_gate_close(&gate);
    return status;
}

static const struct option_spec options[] = {
    {.name = "all", OPTION_FIELD(OPTION_FLAG, all), .help = "List the rows that are within their limits too"},
    {.name = "json", OPTION_FIELD(OPTION_FLAG, json), .help = "Print the verdict as JSON"},
    BUDGET_GATE_JUNIT_OPTION,
    BUDGET_GATE_GROWTH_OPTION,
    SCAN_OPTION("Scan the live heap first, as 'llmtop scan' does"),
    {0},
};

const struct subcommand check_subcommand = {
    .name = "check",
    .usage = "TARGET... [OPTION]...",
    .summary = "Hold peaks to budgets or to a baseline, for CI",
    .details = "A budget is [GROUP:]GLOB=SIZE, as in 'Audio=64M' or 'platform:Total=1.5G'.\n"
               "Frames and stats have them too, as in 'stat:unit/Frame.max=33ms'.\n"
               "TARGET@A..B judges that range alone.\n"
               "The exit status is 0 if every peak is within its limit, 1 if one is over, and\n"
               "2 if there is no data, a budget matches no row, or something unseen could have\n"
               "broken one.\n",
    .syntax = {.options = options,
               .required = {"TARGET"},
               .most = SIZE_MAX,
               .takes_read_options = true,
               .takes_budgets = true},
    .run = check,
};
