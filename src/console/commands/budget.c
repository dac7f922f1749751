/* Budgets that are set at the prompt. */
#include "base/text_file.h"
#include "console/commands/actions.h"
#include "console/state.h"
#include "snapshot/stat_traits.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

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

static void complete_stats(const struct table *table, struct completer *completer)
{
    for (size_t row = 0; row < table->row_count; row++) {
        for (size_t column = 0; column < table->column_count; column++) {
            char name[PHRASE_SIZE];
            stat_name(name, sizeof name, table->rows[row], column);
            if (table_cell_is_number(&table->rows[row]->cells[column]))
                complete_add(completer, "stat:%s=", name);
        }
    }
}

/* The rows of a group other than Default are listed once its name has been typed. */
void complete_budgets(struct console *console, struct completer *completer)
{
    const struct snapshot *snapshot = session_run_snapshot(&console->session);
    const char *typed = complete_typed_argument(completer);
    complete_add(completer, "off");
    for (enum group_id id = 0; typed && id < GROUP_COUNT; id++) {
        const struct group *group = &snapshot->groups[id];
        const struct text prefix = budget_subject(id, "");
        const bool is_typed = strncasecmp(typed, prefix.text, strlen(prefix.text)) == 0;
        if (!is_typed && group->count > 0)
            complete_add(completer, "%s", prefix.text);
        for (size_t i = 0; is_typed && i < group->count; i++)
            if (group->rows[i].kind != ROW_PART && !code_row_is_code(group->rows[i].name))
                complete_add(completer, "%s%s=", prefix.text, group->rows[i].name);
    }
    for (size_t i = 0; typed && i < snapshot->tables.count; i++) {
        if (strncasecmp(typed, "stat:", strlen("stat:")) == 0)
            complete_stats(snapshot->tables.items[i], completer);
        else
            complete_add(completer, "stat:");
    }
}
