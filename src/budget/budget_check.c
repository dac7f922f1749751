#include "budget/budget_check.h"

#include "snapshot/row_values.h"

const char *budget_check_kind(const struct budget_check *check)
{
    return check->is_growth ? "growth" : check->by_baseline ? "baseline" : "budget";
}

struct text budget_check_process(const struct budget_check *check)
{
    struct text text = text_format("%s", check->program);
    if (check->pid > 0)
        text_append(&text, " (%d)", check->pid);
    if (check->target)
        text_append(&text, " of %s", check->target);
    return text;
}

static struct text describe_peak(const struct budget_check *check, const char *subject)
{
    if (check->peak == UNAVAILABLE)
        return text_format("'%.300s' was never measured", subject);
    return text_format("%.300s peaked at %s%s%s", subject, check->estimate ? "~" : "",
                       format_quantity(check->quantity, check->peak).text, check->sampled ? " (sampled)" : "");
}

/* The words between the peak and the limit. */
static struct text describe_margin(const struct budget_check *check)
{
    const enum quantity quantity = check->quantity;
    const int64_t ceiling = check->gap.ceiling;
    if (check->status == BUDGET_STATUS_OVER)
        return text_format("%s over", format_quantity(quantity, value_subtract(check->peak, check->limit)).text);
    if (check->status == BUDGET_STATUS_INCOMPLETE && ceiling == NO_CEILING)
        return (struct text){"and unseen may have gone over"};
    if (check->status == BUDGET_STATUS_INCOMPLETE)
        return text_format("and unseen may have reached %s, over", format_quantity(quantity, ceiling).text);
    if (check->peak == UNAVAILABLE)
        return text_format("but cannot have passed %s, within", format_quantity(quantity, ceiling).text);
    return (struct text){"within"};
}

static struct text describe_growth(const struct budget_check *check, const char *subject)
{
    const struct value_text duration = format_duration_in_words(check->growth.duration);
    if (check->status == BUDGET_STATUS_OVER)
        return text_format("%.300s has grown %s%s a minute for %s", subject, check->estimate ? "~" : "",
                           format_size_in_words(60 * (double)check->growth.bytes_per_second).text, duration.text);
    if (check->status == BUDGET_STATUS_INCOMPLETE)
        return (struct text){"a row may keep rising unseen"};
    return text_format("no row kept rising in %s%s", duration.text,
                       check->growth.too_brief ? ", but growth takes over half a minute to show" : "");
}

struct text budget_check_text(const struct budget_check *check)
{
    const struct text subject = budget_subject(check->group, check->name);
    if (check->is_growth)
        return describe_growth(check, subject.text);
    if (check->unmatched)
        return text_format("no row matches the budget for '%.300s'", subject.text);
    if (check->status == BUDGET_STATUS_UNMEASURED)
        return text_format("'%.300s' was never measured%s", subject.text,
                           check->limit == UNAVAILABLE && check->peak != UNAVAILABLE ? " in the baseline" : "");
    struct text text = describe_peak(check, subject.text);
    text_append(&text, ", %s its %s of %s", describe_margin(check).text, check->by_baseline ? "limit" : "budget",
                format_quantity(check->quantity, check->limit).text);
    if (check->by_baseline)
        text_append(&text, " (baseline %s)", format_quantity(check->quantity, check->baseline).text);
    return text;
}

struct text budget_check_cause(const struct budget_check *check)
{
    const struct gap_cause *cause = check->gap.cause;
    if (check->status != BUDGET_STATUS_INCOMPLETE)
        return (struct text){""};
    return text_format("%s%s%s", cause->text, cause->remedy ? "; " : "", cause->remedy ? cause->remedy : "");
}
