#include "cli/budget_gate.h"

#include "base/text.h"
#include "budget/scan_rows.h"
#include "cli/message.h"
#include "cli/summarizer.h"
#include "cli/write_output.h"
#include "export/junit.h"

#include <string.h>

enum { MOST_UNJUDGED = 10 };

bool budget_gate_is_wanted(const struct arguments *arguments)
{
    return arguments->budgets.count > 0 || arguments->baseline || arguments->no_growth;
}

static bool check_usage(const struct arguments *arguments, struct error *error)
{
    const struct budgets *budgets = &arguments->budgets;
    if (arguments->junit && !budget_gate_is_wanted(arguments))
        return error_set(error, "--junit reports on limits; add --budget, --budgets, --baseline or --no-growth");
    if (arguments->baseline)
        return true;
    for (const struct budget *budget = budgets->items; budget < budgets->items + budgets->count; budget++)
        if (budget->limit == BUDGET_BASELINE)
            return error_set(error,
                             "the budget '%.300s=baseline' needs a capture to compare with; add --baseline TARGET",
                             budget_subject(budget->group, budget->glob).text);
    return !arguments->tolerance || error_set(error, "--tolerance is that of a baseline; add --baseline TARGET");
}

/* The limits from such a baseline are too tight, which can fail a good run but never pass a bad one. */
static void warn_of_low_baseline(const struct capture_summary *baseline, const char *name)
{
    const struct gap gap = gap_widest(baseline->gaps, ROWS_OF_HEAP, 0, &baseline->evidence);
    if (gap.cause)
        message("%s: the baseline's peaks may be too low, because %s", name, gap.cause->text);
}

static bool load_baseline(struct budget_gate *gate, const struct arguments *arguments, struct error *error)
{
    struct summarizer summarizer = {.name = arguments->baseline};
    struct source *source = arguments_open(arguments, arguments->baseline, error);
    const bool done = source && summarizer_read(&summarizer, source, error);
    if (done) {
        gate->baseline = summarizer.summary;
        gate->limits.baseline = &gate->baseline;
        summarizer.summary = (struct capture_summary){0};
        warn_of_low_baseline(&gate->baseline, arguments->baseline);
    }
    summarizer_free(&summarizer);
    source_close(source);
    return done;
}

bool budget_gate_open(struct budget_gate *gate, const struct arguments *arguments, struct error *error)
{
    const char *tolerance = arguments->tolerance ? arguments->tolerance : DEFAULT_TOLERANCE;
    *gate = (struct budget_gate){
        .limits.budgets = &arguments->budgets, .no_growth = arguments->no_growth, .junit = arguments->junit};
    return check_usage(arguments, error) && tolerance_parse(tolerance, &gate->limits.tolerance, error) &&
           (!arguments->baseline || load_baseline(gate, arguments, error));
}

void budget_gate_close(struct budget_gate *gate)
{
    capture_summary_free(&gate->baseline);
    budget_result_free(&gate->result);
}

static struct text remedy(const struct budget_result *result, const struct budget_check *check)
{
    const char *colon = strchr(check->name, ':');
    if (check->group == CAPTURE_SUMMARY_STATS)
        return text_format(
            "%s; --all --budget 'stat:*=0' lists the stats of a process or a recording",
            check->status == BUDGET_STATUS_UNMEASURED
                ? "narrow the budget to what the program reports"
                : "check its spelling, and that the limit has the figure's unit, as in 33ms, 80% or 64M");
    if (check->group == CAPTURE_SUMMARY_SCAN)
        return result->some_unscanned
                   ? text_format("%s; %s", scan_rows_unscanned.text, scan_rows_unscanned.remedy)
                   : text_format("check its spelling; --all --budget 'scan:*=0' lists what a scan has");
    if (check->status == BUDGET_STATUS_UNMEASURED)
        return text_format("take the capture with 'llmtop run', from a program that lives long enough to be measured");
    if (check->likely)
        return text_format("did you mean '%.200s'?", check->likely);
    if (check->group == GROUP_DEFAULT && colon && colon[1] != ':')
        return text_format("check its spelling; the groups are %s", capture_summary_group_list().text);
    if (check->group >= GROUP_FIRST_SET && group_heap_set((enum group_id)check->group) < GROUP_MODULES)
        return text_format("check its spelling, and that the program ran with --tagsets %s",
                           group_name(group_heap_set((enum group_id)check->group)));
    return text_format("check its spelling and its group, and that the program allocated under it");
}

static void print_check(const struct budget_result *result, const struct budget_check *check, FILE *out,
                        const char *prefix)
{
    static const char *const labels[] = {
        [BUDGET_STATUS_WITHIN] = "ok", [BUDGET_STATUS_OVER] = "OVER", [BUDGET_STATUS_UNMEASURED] = "n/a"};
    fprintf(out, "%s%-4s  %s", prefix, labels[check->status], budget_check_text(check).text);
    if (result->processes > 1)
        fprintf(out, ", in %s", budget_check_process(check).text);
    fputc('\n', out);
}

static void print_summary(const struct budget_result *result, FILE *out, const char *prefix)
{
    size_t over = 0, within = 0, sampled = 0;
    const struct budget_check *example = NULL;
    for (const struct budget_check *check = result->checks; check < result->checks + result->count; check++) {
        over += check->status == BUDGET_STATUS_OVER;
        within += check->status == BUDGET_STATUS_WITHIN;
        if (check->status == BUDGET_STATUS_WITHIN && check->sampled && !check->whole_is_within && sampled++ == 0)
            example = check;
    }
    if (example)
        fprintf(out, "%snote: the peak of %s", prefix, budget_subject(example->group, example->name).text);
    if (sampled > 1)
        fprintf(out, " (like %zu more)", sampled - 1);
    if (example)
        fputs(" is only sampled, so a spike may have been missed\n", out);

    const size_t unjudged = result->count - over - within;
    fprintf(out, "%s%s: %zu over, %zu within", prefix,
            budget_result_status(result) == BUDGET_STATUS_WITHIN ? "passed" : "FAILED", over, within);
    if (unjudged > 0)
        fprintf(out, ", %zu not judged", unjudged);
    if (result->processes - result->execs > 1)
        fprintf(out, ", in %zu processes", result->processes - result->execs);
    fputc('\n', out);
}

/* Most programs leave some stats unfed, so --all lists them as lines, and not as errors. */
static bool is_listed(const struct budget_check *check, bool all)
{
    if (check->status == BUDGET_STATUS_UNMEASURED)
        return all && check->group == CAPTURE_SUMMARY_STATS;
    return check->status == BUDGET_STATUS_OVER ||
           ((all || check->growth.too_brief) && check->status == BUDGET_STATUS_WITHIN);
}

static void tell_unjudged(const struct budget_result *result, bool all)
{
    size_t unjudged = 0;
    for (const struct budget_check *check = result->checks; check < result->checks + result->count; check++) {
        if (budget_status_is_judged(check->status) || is_listed(check, all) || unjudged++ >= MOST_UNJUDGED)
            continue;
        if (check->status != BUDGET_STATUS_INCOMPLETE || check->likely)
            message("%s; %s", budget_check_text(check).text, remedy(result, check).text);
        else if (result->processes > 1 && *check->program)
            message("%s, in %s", budget_check_text(check).text, budget_check_process(check).text);
        else
            message("%s", budget_check_text(check).text);
    }
    if (unjudged > MOST_UNJUDGED)
        message("likewise %zu more", unjudged - MOST_UNJUDGED);
}

/* Tells each cause once, however many rows it reaches. */
static void tell_causes(const struct budget_result *result)
{
    const struct gap_cause *told[MOST_UNJUDGED];
    size_t count = 0;
    for (const struct budget_check *check = result->checks; check < result->checks + result->count; check++) {
        size_t i = 0;
        while (i < count && told[i] != check->gap.cause)
            i++;
        if (check->status == BUDGET_STATUS_INCOMPLETE && i == count && count < MOST_UNJUDGED) {
            told[count++] = check->gap.cause;
            message("not judged, because %s", budget_check_cause(check).text);
        }
    }
}

enum budget_status budget_gate_tell(struct budget_gate *gate, FILE *out, const char *prefix, bool all)
{
    struct budget_result *result = &gate->result;
    budget_result_close(result, gate->limits.budgets);
    if (result->count == 0)
        message("nothing could be compared with the baseline; give two captures of tracked programs");
    for (const struct budget_check *check = result->checks; check < result->checks + result->count; check++) {
        if (is_listed(check, all))
            print_check(result, check, out, prefix);
    }
    tell_unjudged(result, all);
    tell_causes(result);
    if (budget_result_status(result) <= BUDGET_STATUS_OVER && result->unmeasured > 0)
        fprintf(out, "%snote: in %zu of the processes, the system's rows were never measured\n", prefix,
                result->unmeasured);
    print_summary(result, out, prefix);
    return budget_result_status(result);
}

bool budget_gate_write_junit(const struct budget_gate *gate, const char *failure, struct error *error)
{
    if (!gate->junit)
        return true;
    struct buffer text = {0};
    junit_report(&text, &gate->result, failure);
    const bool done = write_output(&text, gate->junit, error);
    buffer_free(&text);
    return done;
}
