#include "console/budget_state.h"

#include "base/xalloc.h"

void budget_state_set(struct budget_state *budget_state, const struct budget_limits *limits)
{
    struct budgets *budgets = &budget_state->budgets;
    budget_state->baseline = limits->baseline;
    budget_state->tolerance = limits->tolerance;
    for (size_t i = 0; i < limits->budgets->count; i++) {
        struct budget copy = limits->budgets->items[i];
        copy.glob = xcopy_text(copy.glob);
        XRESERVE(budgets->items, budgets->capacity, budgets->count + 1);
        budgets->items[budgets->count++] = copy;
    }
}

static struct text *next_warning(struct budget_state *budget_state)
{
    return &budget_state->warnings[budget_state->warning_count++];
}

/* The peak of code may lie anywhere up to its bound. One snapshot says too little of other rows' spikes. */
static bool may_be_over(const struct budget_check *check)
{
    return check->status == BUDGET_STATUS_INCOMPLETE &&
           (check->class == ROWS_RULED || check->group == GROUP_MODULES || check->group == GROUP_FUNCTIONS);
}

/* A tag may be yet to come, so a budget that matches nothing is mentioned once, and last. */
static void compose_warnings(struct budget_state *budget_state)
{
    const struct budget_result *result = &budget_state->result;
    size_t over = 0, unknown = 0;
    const struct budget_check *doubtful = NULL;
    for (const struct budget_check *check = result->checks; check < result->checks + result->count; check++) {
        if (!doubtful && may_be_over(check))
            doubtful = check;
        unknown += check->status == BUDGET_STATUS_UNKNOWN;
        if (check->status == BUDGET_STATUS_OVER && over++ < MAX_BREACHES)
            *next_warning(budget_state) = budget_check_text(check);
    }
    if (over > MAX_BREACHES)
        *next_warning(budget_state) =
            text_format("%zu more limits are broken; 'llmtop check' lists them", over - MAX_BREACHES);
    if (doubtful)
        *next_warning(budget_state) =
            text_format("%s, because %s", budget_check_text(doubtful).text, doubtful->gap.cause->text);
    if (unknown > 0)
        *next_warning(budget_state) = text_format(unknown > 1 ? "so far %s, nor %zu more" : "so far %s",
                                                  budget_check_text(result->checks).text, unknown - 1);
}

/* A memory row carries its peak so far, while a stat knows only its window. So the stats' peaks are handed on from one
 * snapshot to the next, as long as time moves forward in one process. */
static void summarize(struct capture_summary *summary, struct capture_summary *stats, const struct snapshot *snapshot)
{
    if (snapshot->time < stats->end || snapshot->pid != stats->pid)
        capture_summary_free(stats);
    *summary = (struct capture_summary){.groups[CAPTURE_SUMMARY_STATS] = stats->groups[CAPTURE_SUMMARY_STATS]};
    capture_summary_add(summary, snapshot);
}

static void keep_stats(struct capture_summary *stats, struct capture_summary *summary)
{
    *stats = (struct capture_summary){.groups[CAPTURE_SUMMARY_STATS] = summary->groups[CAPTURE_SUMMARY_STATS],
                                      .end = summary->end,
                                      .pid = summary->pid};
    summary->groups[CAPTURE_SUMMARY_STATS] = (struct capture_summary_group){0};
    capture_summary_free(summary);
}

void budget_state_judge(struct budget_state *budget_state, const struct snapshot *snapshot)
{
    budget_result_free(&budget_state->result);
    budget_state->warning_count = 0;
    if (budget_state->budgets.count == 0 && !budget_state->baseline)
        return;
    const struct budget_limits limits = {&budget_state->budgets, budget_state->baseline, budget_state->tolerance};
    struct capture_summary summary;
    summarize(&summary, &budget_state->stats, snapshot);
    budget_result_judge(&budget_state->result, &limits, &summary);
    compose_warnings(budget_state);
    keep_stats(&budget_state->stats, &summary);
}

void budget_state_clear(struct budget_state *budget_state)
{
    budgets_free(&budget_state->budgets);
    budget_result_free(&budget_state->result);
    capture_summary_free(&budget_state->stats);
    *budget_state = (struct budget_state){0};
}
