#include "budget/budget_check.h"

#include "snapshot/row_values.h"

struct error budget_check_process(const struct budget_check *check)
{
    struct error text, process;
    error_set(&process, check->pid > 0 ? "%s (%d)" : "%s", check->program, check->pid);
    if (!check->target)
        return process;
    error_set(&text, "%s of %s", process.text, check->target);
    return text;
}

/* What was seen of the row. */
static struct error describe_peak(const struct budget_check *check)
{
    const struct error subject = budget_subject(check->group, check->name);
    struct error text;
    if (check->peak == UNAVAILABLE)
        error_set(&text, "'%.300s' was never measured", subject.text);
    else
        error_set(&text, "%.300s peaked at %s%s%s", subject.text, check->estimate ? "~" : "",
                  quantity_text(check->quantity, check->peak).text, check->sampled ? " (sampled)" : "");
    return text;
}

/* The words between the peak and the limit. */
static struct error describe_margin(const struct budget_check *check)
{
    const enum quantity quantity = check->quantity;
    const int64_t ceiling = check->gap.ceiling;
    struct error text = {"within"};
    if (check->status == BUDGET_STATUS_OVER)
        error_set(&text, "%s over", quantity_text(quantity, value_subtract(check->peak, check->limit)).text);
    else if (check->status == BUDGET_STATUS_INCOMPLETE && ceiling == NO_CEILING)
        error_set(&text, "and unseen may have gone over");
    else if (check->status == BUDGET_STATUS_INCOMPLETE)
        error_set(&text, "and unseen may have reached %s, over", quantity_text(quantity, ceiling).text);
    else if (check->peak == UNAVAILABLE)
        error_set(&text, "but cannot have passed %s, within", quantity_text(quantity, ceiling).text);
    return text;
}

struct error budget_check_text(const struct budget_check *check)
{
    const enum quantity quantity = check->quantity;
    const struct error subject = budget_subject(check->group, check->name);
    struct error text, source = {""};
    if (check->unmatched) {
        error_set(&text, "no row matches the budget for '%.300s'", subject.text);
        return text;
    }
    if (check->status == BUDGET_STATUS_UNMEASURED) {
        error_set(&text, "'%.300s' was never measured%s", subject.text,
                  check->limit == UNAVAILABLE && check->peak != UNAVAILABLE ? " in the baseline" : "");
        return text;
    }
    if (check->by_baseline)
        error_set(&source, " (baseline %s)", quantity_text(quantity, check->baseline).text);
    error_set(&text, "%s, %s its %s of %s%s", describe_peak(check).text, describe_margin(check).text,
              check->by_baseline ? "limit" : "budget", quantity_text(quantity, check->limit).text, source.text);
    return text;
}

struct error budget_check_cause(const struct budget_check *check)
{
    const struct gap_cause *cause = check->gap.cause;
    struct error text = {""};
    if (check->status == BUDGET_STATUS_INCOMPLETE)
        error_set(&text, "%s%s%s", cause->text, cause->remedy ? "; " : "", cause->remedy ? cause->remedy : "");
    return text;
}
