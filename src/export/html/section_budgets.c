/* The result that 'llmtop check' would give. */
#include "export/html/section.h"
#include "snapshot/row_values.h"

static json_t *describe_check(const struct budget_check *check)
{
    static const char *const status_names[] = {[BUDGET_STATUS_WITHIN] = "within",
                                               [BUDGET_STATUS_INCOMPLETE] = "incomplete",
                                               [BUDGET_STATUS_OVER] = "over",
                                               [BUDGET_STATUS_UNMEASURED] = "unmeasured",
                                               [BUDGET_STATUS_UNKNOWN] = "unknown"};
    const enum quantity quantity = check->quantity;
    const int64_t ceiling = check->gap.cause && check->gap.ceiling != NO_CEILING ? check->gap.ceiling : UNAVAILABLE;
    const int64_t spare = value_subtract(check->limit, check->peak == UNAVAILABLE ? ceiling : check->peak);
    const double use = check->peak <= 0 ? 0 : (double)check->peak / (double)larger(check->limit, 1);
    return json_pack("{ss so so so so so so sb sb sb so so}", "status", status_names[check->status], "group",
                     html_group(check->group), "name", json_text(check->name), "peak",
                     html_quantity(quantity, check->peak), "limit", html_quantity(quantity, check->limit), "margin",
                     html_quantity(quantity, spare == UNAVAILABLE || spare >= 0 ? spare : -spare), "use",
                     spare == UNAVAILABLE ? json_null() : json_real(use), "byBaseline", check->by_baseline, "sampled",
                     check->sampled, "estimate", check->estimate, "ceiling", html_quantity(quantity, ceiling), "cause",
                     json_text(budget_check_cause(check).text));
}

static json_t *describe(void *state, const struct html_capture *capture)
{
    (void)state;
    if (!capture->limits)
        return json_null();
    struct budget_result result = {0};
    budget_result_judge(&result, capture->limits, &capture->summary);
    json_t *checks = json_array();
    for (size_t i = 0; i < result.count; i++)
        json_push(checks, describe_check(&result.checks[i]));
    budget_result_free(&result);
    return checks;
}

const struct html_section html_budgets = {.key = "budgets", .describe = describe};
