#include "console/budget_state.h"

#include "base/mem.h"

#include <string.h>

bool budgeting_adopt(struct budgeting *budgeting, const struct criteria *criteria)
{
    struct budgets *budgets = &budgeting->budgets;
    budgeting->baseline = criteria->baseline;
    budgeting->tolerance = criteria->tolerance;
    for (size_t i = 0; i < criteria->budgets->count; i++) {
        struct budget copy = criteria->budgets->items[i];
        if (!MEM_RESERVE(budgets->items, budgets->capacity, budgets->count + 1) || !(copy.glob = strdup(copy.glob)))
            return false;
        budgets->items[budgets->count++] = copy;
    }
    return true;
}

static struct error *next_warning(struct budgeting *budgeting)
{
    return &budgeting->warnings[budgeting->warning_count++];
}

/* A tag may be yet to come, so a budget that matches nothing is mentioned once, and last. */
static void compose_warnings(struct budgeting *budgeting)
{
    const struct verdict *verdict = &budgeting->verdict;
    size_t over = 0, unknown = 0;
    for (const struct finding *finding = verdict->findings; finding < verdict->findings + verdict->count; finding++) {
        unknown += finding->standing == STANDING_UNKNOWN;
        if (finding->standing == STANDING_OVER && over++ < MAX_BREACHES)
            *next_warning(budgeting) = finding_text(finding);
    }
    if (over > MAX_BREACHES)
        error_set(next_warning(budgeting), "%zu more limits are broken; 'llmtop check' lists them",
                  over - MAX_BREACHES);
    if (unknown > 0)
        error_set(next_warning(budgeting), unknown > 1 ? "so far %s, nor %zu more" : "so far %s",
                  finding_text(verdict->findings).text, unknown - 1);
}

/* A row of memory carries its peak so far, while a stat knows only its window. So the stats' peaks are handed on from
 * moment to moment, as long as those move forward in one process. */
static bool digest_moment(struct digest *digest, struct digest *stats, const struct snapshot *moment)
{
    if (moment->time < stats->end || moment->pid != stats->pid)
        digest_free(stats);
    *digest = (struct digest){.groups[DIGEST_STATS] = stats->groups[DIGEST_STATS]};
    return digest_add(digest, moment);
}

static void keep_stats(struct digest *stats, struct digest *digest)
{
    *stats =
        (struct digest){.groups[DIGEST_STATS] = digest->groups[DIGEST_STATS], .end = digest->end, .pid = digest->pid};
    digest->groups[DIGEST_STATS] = (struct digest_group){0};
    digest_free(digest);
}

void budgeting_judge(struct budgeting *budgeting, const struct snapshot *moment)
{
    verdict_free(&budgeting->verdict);
    budgeting->warning_count = 0;
    if (budgeting->budgets.count == 0 && !budgeting->baseline)
        return;
    const struct criteria criteria = {&budgeting->budgets, budgeting->baseline, budgeting->tolerance};
    struct digest digest;
    if (digest_moment(&digest, &budgeting->stats, moment) && verdict_judge(&budgeting->verdict, &criteria, &digest)) {
        compose_warnings(budgeting);
    } else {
        verdict_free(&budgeting->verdict);
        error_set(next_warning(budgeting), "the console is out of memory, so budgets are not checked");
    }
    keep_stats(&budgeting->stats, &digest);
}

void budgeting_clear(struct budgeting *budgeting)
{
    budgets_free(&budgeting->budgets);
    verdict_free(&budgeting->verdict);
    digest_free(&budgeting->stats);
    *budgeting = (struct budgeting){0};
}
