/* The verdict that 'llmtop check' would give. */
#include "export/html/section.h"
#include "snapshot/row_values.h"

static json_t *describe_finding(const struct finding *finding)
{
    static const char *const standings[] = {[STANDING_WITHIN] = "within",
                                            [STANDING_INCOMPLETE] = "incomplete",
                                            [STANDING_OVER] = "over",
                                            [STANDING_UNMEASURED] = "unmeasured",
                                            [STANDING_UNKNOWN] = "unknown"};
    const enum quantity quantity = finding->quantity;
    const int64_t ceiling =
        finding->gap.cause && finding->gap.ceiling != NO_CEILING ? finding->gap.ceiling : UNAVAILABLE;
    const int64_t spare = figure_subtract(finding->limit, finding->peak == UNAVAILABLE ? ceiling : finding->peak);
    const double use = finding->peak <= 0 ? 0 : (double)finding->peak / (double)figure_max(finding->limit, 1);
    return json_pack("{ss so so so so so so sb sb sb so so}", "standing", standings[finding->standing], "group",
                     html_group(finding->group), "name", html_text(finding->name), "peak",
                     html_quantity(quantity, finding->peak), "limit", html_quantity(quantity, finding->limit), "margin",
                     html_quantity(quantity, spare == UNAVAILABLE || spare >= 0 ? spare : -spare), "use",
                     spare == UNAVAILABLE ? json_null() : json_real(use), "byBaseline", finding->by_baseline, "sampled",
                     finding->sampled, "estimate", finding->estimate, "ceiling", html_quantity(quantity, ceiling),
                     "cause", html_text(finding_cause(finding).text));
}

static json_t *describe(void *state, const struct html_capture *capture)
{
    (void)state;
    if (!capture->criteria)
        return json_null();
    struct verdict verdict = {0};
    json_t *findings = verdict_judge(&verdict, capture->criteria, &capture->digest) ? json_array() : NULL;
    for (size_t i = 0; i < verdict.count; i++)
        findings = html_append(findings, describe_finding(&verdict.findings[i]));
    verdict_free(&verdict);
    return findings;
}

const struct html_section html_budgets = {.key = "budgets", .describe = describe};
