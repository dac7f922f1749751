#include "cli/budget_gate.h"

#include "cli/message.h"
#include "cli/summarize.h"
#include "cli/write_output.h"
#include "export/junit.h"

#include <string.h>

enum { MOST_TROUBLES = 10 };

bool gate_is_wanted(const struct arguments *arguments)
{
    return arguments->budgets.count > 0 || arguments->baseline;
}

static bool check_usage(const struct arguments *arguments, struct error *error)
{
    const struct budgets *budgets = &arguments->budgets;
    if (arguments->junit && !gate_is_wanted(arguments))
        return error_set(error, "--junit reports on limits; add --budget, --budgets or --baseline");
    if (arguments->baseline)
        return true;
    for (const struct budget *budget = budgets->items; budget < budgets->items + budgets->count; budget++)
        if (budget->limit == BUDGET_BASELINE)
            return error_set(error,
                             "the budget '%.300s=baseline' needs a capture to compare with; add --baseline TARGET",
                             budget_subject(budget->group, budget->glob).text);
    return !arguments->tolerance || error_set(error, "--tolerance is that of a baseline; add --baseline TARGET");
}

/* Its limits are then too tight, which can fail a good run but never pass a bad one. */
static void warn_of_low_baseline(const struct digest *baseline, const char *name)
{
    const struct gap gap = gap_widest(baseline->gaps, ROWS_OF_HEAP, 0, &baseline->evidence);
    if (gap.cause)
        message("%s: the baseline's peaks may be too low, because %s", name, gap.cause->text);
}

static bool load_baseline(struct gate *gate, const struct arguments *arguments, struct error *error)
{
    struct survey survey = {.name = arguments->baseline, .until = INT64_MAX};
    struct source *source = arguments_open(arguments, arguments->baseline, error);
    const bool done = source && survey_read(&survey, source, error);
    if (done) {
        gate->baseline = survey.digest;
        gate->criteria.baseline = &gate->baseline;
        survey.digest = (struct digest){0};
        warn_of_low_baseline(&gate->baseline, arguments->baseline);
    }
    survey_free(&survey);
    source_close(source);
    return done;
}

bool gate_open(struct gate *gate, const struct arguments *arguments, struct error *error)
{
    const char *tolerance = arguments->tolerance ? arguments->tolerance : DEFAULT_TOLERANCE;
    *gate = (struct gate){.criteria.budgets = &arguments->budgets, .junit = arguments->junit};
    return check_usage(arguments, error) && tolerance_parse(tolerance, &gate->criteria.tolerance, error) &&
           (!arguments->baseline || load_baseline(gate, arguments, error));
}

void gate_close(struct gate *gate)
{
    digest_free(&gate->baseline);
    verdict_free(&gate->verdict);
}

static struct error remedy(const struct finding *finding)
{
    struct error text;
    const char *colon = strchr(finding->name, ':');
    if (finding->group == DIGEST_STATS)
        error_set(&text, "%s; --all --budget 'stat:*=0' lists the stats of a process or a recording",
                  finding->standing == STANDING_UNMEASURED
                      ? "narrow the budget to what the program reports"
                      : "check its spelling, and that the limit has the figure's unit, as in 33ms, 80% or 64M");
    else if (finding->standing == STANDING_UNMEASURED)
        error_set(&text, "take the capture with 'llmtop run', from a program that lives long enough to be measured");
    else if (finding->likely)
        error_set(&text, "did you mean '%.200s'?", finding->likely);
    else if (finding->group == GROUP_DEFAULT && colon && colon[1] != ':')
        error_set(&text, "check its spelling; the groups are %s", digest_group_list().text);
    else if (finding->group >= GROUP_FIRST_SET && group_heap_twin((enum group_id)finding->group) < GROUP_MODULES)
        error_set(&text, "check its spelling, and that the program ran with --tagsets %s",
                  group_name(group_heap_twin((enum group_id)finding->group)));
    else
        error_set(&text, "check its spelling and its group, and that the program allocated under it");
    return text;
}

static void print_finding(const struct verdict *verdict, const struct finding *finding, FILE *out, const char *prefix)
{
    static const char *const labels[] = {
        [STANDING_WITHIN] = "ok", [STANDING_OVER] = "OVER", [STANDING_UNMEASURED] = "n/a"};
    fprintf(out, "%s%-4s  %s", prefix, labels[finding->standing], finding_text(finding).text);
    if (verdict->processes > 1)
        fprintf(out, ", in %s", finding_process(finding).text);
    fputc('\n', out);
}

static void print_summary(const struct verdict *verdict, FILE *out, const char *prefix)
{
    size_t over = 0, within = 0, sampled = 0;
    const struct finding *example = NULL;
    for (const struct finding *finding = verdict->findings; finding < verdict->findings + verdict->count; finding++) {
        over += finding->standing == STANDING_OVER;
        within += finding->standing == STANDING_WITHIN;
        if (finding->standing == STANDING_WITHIN && finding->sampled && !finding->whole_is_within && sampled++ == 0)
            example = finding;
    }
    if (example)
        fprintf(out, "%snote: the peak of %s", prefix, budget_subject(example->group, example->name).text);
    if (sampled > 1)
        fprintf(out, " (like %zu more)", sampled - 1);
    if (example)
        fputs(" is only sampled, so a spike may have been missed\n", out);

    const size_t unjudged = verdict->count - over - within;
    fprintf(out, "%s%s: %zu over, %zu within", prefix,
            verdict_standing(verdict) == STANDING_WITHIN ? "passed" : "FAILED", over, within);
    if (unjudged > 0)
        fprintf(out, ", %zu not judged", unjudged);
    if (verdict->processes > 1)
        fprintf(out, ", in %zu processes", verdict->processes);
    fputc('\n', out);
}

/* Most programs leave some stats unfed, so a list of all has those as lines, and not as errors. */
static bool is_listed(const struct finding *finding, bool all)
{
    if (finding->standing == STANDING_UNMEASURED)
        return all && finding->group == DIGEST_STATS;
    return finding->standing == STANDING_OVER || (all && finding->standing == STANDING_WITHIN);
}

static void tell_troubles(const struct verdict *verdict, bool all)
{
    size_t troubles = 0;
    for (const struct finding *finding = verdict->findings; finding < verdict->findings + verdict->count; finding++) {
        if (standing_is_judged(finding->standing) || is_listed(finding, all) || troubles++ >= MOST_TROUBLES)
            continue;
        if (finding->standing != STANDING_INCOMPLETE || finding->likely)
            message("%s; %s", finding_text(finding).text, remedy(finding).text);
        else if (verdict->processes > 1 && *finding->program)
            message("%s, in %s", finding_text(finding).text, finding_process(finding).text);
        else
            message("%s", finding_text(finding).text);
    }
    if (troubles > MOST_TROUBLES)
        message("likewise %zu more", troubles - MOST_TROUBLES);
}

/* Each once, however many rows it reaches. */
static void tell_causes(const struct verdict *verdict)
{
    const struct gap_cause *told[MOST_TROUBLES];
    size_t count = 0;
    for (const struct finding *finding = verdict->findings; finding < verdict->findings + verdict->count; finding++) {
        size_t i = 0;
        while (i < count && told[i] != finding->gap.cause)
            i++;
        if (finding->standing == STANDING_INCOMPLETE && i == count && count < MOST_TROUBLES) {
            told[count++] = finding->gap.cause;
            message("not judged, because %s", finding_cause(finding).text);
        }
    }
}

enum standing gate_tell(struct gate *gate, FILE *out, const char *prefix, bool all)
{
    struct verdict *verdict = &gate->verdict;
    if (!verdict_close(verdict, gate->criteria.budgets)) {
        message("there is no memory for the verdict");
        return STANDING_UNMEASURED;
    }
    if (verdict->count == 0)
        message("nothing could be compared with the baseline; give two captures of tracked programs");
    for (const struct finding *finding = verdict->findings; finding < verdict->findings + verdict->count; finding++) {
        if (is_listed(finding, all))
            print_finding(verdict, finding, out, prefix);
    }
    tell_troubles(verdict, all);
    tell_causes(verdict);
    if (verdict_standing(verdict) <= STANDING_OVER && verdict->unmeasured > 0)
        fprintf(out, "%snote: in %zu of the processes, the system's rows were never measured\n", prefix,
                verdict->unmeasured);
    print_summary(verdict, out, prefix);
    return verdict_standing(verdict);
}

bool gate_write_junit(const struct gate *gate, const char *trouble, struct error *error)
{
    if (!gate->junit)
        return true;
    struct buffer text = {0};
    junit_report(&text, &gate->verdict, trouble);
    const bool done = deliver(&text, gate->junit, error);
    buffer_free(&text);
    return done;
}
