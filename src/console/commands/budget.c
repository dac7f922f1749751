/* Budgets that are set at the prompt. */
#include "base/text_file.h"
#include "console/commands/actions.h"
#include "console/state.h"

#include <stdlib.h>
#include <string.h>

/* Drops the budgets from `first` on unless all are valid. A new budget replaces an older one for the same rows. */
static bool keep_if_valid(struct budget_state *budget_state, size_t first, bool good, struct error *error)
{
    struct budgets *budgets = &budget_state->budgets;
    for (size_t i = first; good && i < budgets->count; i++)
        if (budgets->items[i].limit == BUDGET_BASELINE && !budget_state->baseline)
            good = error_set(error, "there is no baseline; start llmtop with --baseline TARGET");
    size_t kept = 0;
    for (size_t i = 0; i < budgets->count; i++) {
        const struct budget budget = budgets->items[i];
        bool dropped = !good && i >= first;
        for (size_t j = first; good && i < first && j < budgets->count; j++)
            dropped |= budgets->items[j].group == budget.group && strcmp(budgets->items[j].glob, budget.glob) == 0;
        if (dropped)
            free(budget.glob);
        else
            budgets->items[kept++] = budget;
    }
    budgets->count = kept;
    return good;
}

bool act_budget(struct console *console, const char *argument, struct error *error)
{
    struct budget_state *budget_state = &console->views.budget_state;
    const size_t first = budget_state->budgets.count;
    if (!is_word(argument, "off"))
        return keep_if_valid(budget_state, first, budgets_add(&budget_state->budgets, argument, error), error);
    budget_state_clear(budget_state);
    return true;
}

bool act_budgets(struct console *console, const char *argument, struct error *error)
{
    struct budget_state *budget_state = &console->views.budget_state;
    const size_t first = budget_state->budgets.count;
    char *text = text_file_read(argument, error);
    const bool good = text && budgets_parse(&budget_state->budgets, text, argument, error);
    free(text);
    return keep_if_valid(budget_state, first, good, error);
}
