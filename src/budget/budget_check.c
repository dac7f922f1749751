#include "budget/budget_check.h"

#include "snapshot/row_values.h"

struct error finding_process(const struct finding *finding)
{
    struct error text, process;
    error_set(&process, finding->pid > 0 ? "%s (%d)" : "%s", finding->program, finding->pid);
    if (!finding->target)
        return process;
    error_set(&text, "%s of %s", process.text, finding->target);
    return text;
}

/* What was seen of the row. */
static struct error describe_peak(const struct finding *finding)
{
    const struct error subject = budget_subject(finding->group, finding->name);
    struct error text;
    if (finding->peak == UNAVAILABLE)
        error_set(&text, "'%.300s' was never measured", subject.text);
    else
        error_set(&text, "%.300s peaked at %s%s%s", subject.text, finding->estimate ? "~" : "",
                  quantity_text(finding->quantity, finding->peak).text, finding->sampled ? " (sampled)" : "");
    return text;
}

/* What leads from there to the limit. */
static struct error describe_margin(const struct finding *finding)
{
    const enum quantity quantity = finding->quantity;
    const int64_t ceiling = finding->gap.ceiling;
    struct error text = {"within"};
    if (finding->standing == STANDING_OVER)
        error_set(&text, "%s over", quantity_text(quantity, figure_subtract(finding->peak, finding->limit)).text);
    else if (finding->standing == STANDING_INCOMPLETE && ceiling == NO_CEILING)
        error_set(&text, "and unseen may have gone over");
    else if (finding->standing == STANDING_INCOMPLETE)
        error_set(&text, "and unseen may have reached %s, over", quantity_text(quantity, ceiling).text);
    else if (finding->peak == UNAVAILABLE)
        error_set(&text, "but cannot have passed %s, within", quantity_text(quantity, ceiling).text);
    return text;
}

struct error finding_text(const struct finding *finding)
{
    const enum quantity quantity = finding->quantity;
    const struct error subject = budget_subject(finding->group, finding->name);
    struct error text, source = {""};
    if (finding->unmatched) {
        error_set(&text, "no row matches the budget for '%.300s'", subject.text);
        return text;
    }
    if (finding->standing == STANDING_UNMEASURED) {
        error_set(&text, "'%.300s' was never measured%s", subject.text,
                  finding->limit == UNAVAILABLE && finding->peak != UNAVAILABLE ? " in the baseline" : "");
        return text;
    }
    if (finding->by_baseline)
        error_set(&source, " (baseline %s)", quantity_text(quantity, finding->baseline).text);
    error_set(&text, "%s, %s its %s of %s%s", describe_peak(finding).text, describe_margin(finding).text,
              finding->by_baseline ? "limit" : "budget", quantity_text(quantity, finding->limit).text, source.text);
    return text;
}

struct error finding_cause(const struct finding *finding)
{
    const struct gap_cause *cause = finding->gap.cause;
    struct error text = {""};
    if (finding->standing == STANDING_INCOMPLETE)
        error_set(&text, "%s%s%s", cause->text, cause->remedy ? "; " : "", cause->remedy ? cause->remedy : "");
    return text;
}
