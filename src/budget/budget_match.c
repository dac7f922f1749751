#include "budget/budget_match.h"

#include "budget/upper_bound.h"

#include <fnmatch.h>
#include <string.h>
#include <strings.h>

#define WILDCARDS "*?["

static bool has_time_limit_for(const struct budget *budget, const struct capture_summary_row *row)
{
    return row->quantity == QUANTITY_TIME && budget->time_limit > 0;
}

static void impose(struct row_limits *limits, const struct budget *budget, const struct capture_summary_row *row,
                   bool named)
{
    const int64_t limit = has_time_limit_for(budget, row) ? budget->time_limit : budget->limit;
    if (budget->limit == BUDGET_BASELINE) {
        limits->by_baseline = true;
    } else if (!limits->has_limit || named > limits->named || (named == limits->named && limit < limits->limit)) {
        limits->has_limit = true;
        limits->limit = limit;
        limits->named = named;
    }
}

/* A time is no limit for a count, but 0 is a limit for anything. */
static bool suits(const struct budget *budget, const struct capture_summary_row *row)
{
    return budget->quantity == row->quantity || has_time_limit_for(budget, row) || budget->limit == 0 ||
           budget->limit == BUDGET_BASELINE;
}

/* A glob that begins with a wildcard means tags alone, and a part must be asked for under the name of its whole. */
static bool reaches(const char *glob, enum row_kind kind)
{
    const size_t literal = strcspn(glob, WILDCARDS);
    return kind == ROW_TAG || (kind == ROW_PART ? strcspn(glob, "/") < literal : literal > 0);
}

static bool match_glob(const struct budget *budget, const struct capture_summary_group *group,
                       struct row_limits *limits, int flags)
{
    bool matched = false;
    for (size_t i = 0; i < group->count; i++) {
        const struct capture_summary_row *row = &group->rows[i];
        if (reaches(budget->glob, row->kind) && suits(budget, row) && fnmatch(budget->glob, row->name, flags) == 0) {
            impose(&limits[i], budget, row, !strpbrk(budget->glob, WILDCARDS));
            matched = true;
        }
    }
    return matched;
}

/* A name stands for itself, though it holds brackets or a backslash. With a star it is a glob as well. */
bool budget_match_rows(const struct budget *budget, const struct capture_summary *summary, struct row_limits *limits)
{
    const struct capture_summary_group *group = &summary->groups[budget->group];
    const struct capture_summary_row *row = capture_summary_find(summary, budget->group, budget->glob);
    if (row && !suits(budget, row))
        return false;
    if (row)
        impose(&limits[row - group->rows], budget, row, true);
    if (row && !strchr(budget->glob, '*'))
        return true;
    return match_glob(budget, group, limits, 0) || row || match_glob(budget, group, limits, FNM_CASEFOLD);
}

static bool is_or_ends_in(const char *path, const char *name)
{
    const size_t length = strlen(path), wanted = strlen(name);
    return length >= wanted && strcasecmp(path + length - wanted, name) == 0 &&
           (length == wanted || path[length - wanted - 1] == '/');
}

/* The console shows a row without its group and its parents, so those are what a budget most often lacks. */
static void find_likely(const struct capture_summary *summary, const struct budget *budget, struct budget_match *match)
{
    for (size_t i = 0; i <= GROUP_COUNT && budget->group < GROUP_COUNT; i++) {
        const size_t group = i == 0 ? budget->group : i - 1;
        const struct capture_summary_group *rows = &summary->groups[group];
        for (size_t row = 0; row < rows->count; row++) {
            if (is_or_ends_in(rows->rows[row].name, budget->glob)) {
                match->likely = budget_subject(group, rows->rows[row].name);
                return;
            }
        }
    }
}

void budget_match_explain(const struct capture_summary *summary, const struct budget *budget,
                          struct budget_match *match)
{
    const enum builtin_row builtin = budget->group >= GROUP_COUNT
                                         ? BUILTIN_NONE
                                         : builtin_row_find((enum group_id)budget->group, budget->glob, ROW_TAG);
    const struct capture_summary_row wanted = {
        .name = budget->glob, .kind = ROW_TAG, .builtin = builtin, .parent = NO_PARENT};
    if (!*match->likely.text)
        find_likely(summary, budget, match);
    if (!match->gap.cause)
        match->gap = upper_bound_by_gaps(summary, budget->group, &wanted);
}
