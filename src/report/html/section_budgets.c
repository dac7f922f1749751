/* The verdict that 'llmtop check' would give. */
#include "report/html/section.h"

static json_t *describe_finding(const struct finding *finding)
{
    static const char *const standings[] = {[STANDING_WITHIN] = "within",
                                            [STANDING_OVER] = "over",
                                            [STANDING_UNMEASURED] = "unmeasured",
                                            [STANDING_UNKNOWN] = "unknown"};
    return json_pack("{ss so so so so sb sb sb}", "standing", standings[finding->standing], "group",
                     html_group(finding->group), "name", html_text(finding->name), "peak", html_figure(finding->peak),
                     "limit", html_figure(finding->limit), "byBaseline", finding->by_baseline, "sampled",
                     finding->sampled, "estimate", finding->estimate);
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
