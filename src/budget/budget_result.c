#include "budget/budget_result.h"

#include "base/bounds.h"
#include "base/xalloc.h"
#include "budget/scan_rows.h"
#include "budget/upper_bound.h"

#include <stdlib.h>
#include <string.h>

struct check_context {
    struct budget_result *result;
    const struct budget_limits *limits;
    const struct capture_summary *summary;
    size_t group;
    bool unmeasured;
};

/* Sampled peaks vary from run to run, so they are compared unasked only in a capture that has no others. */
static bool is_compared_unasked(const struct check_context *context, const struct capture_summary_row *row)
{
    const struct capture_summary_row *heap = capture_summary_builtin(context->summary, GROUP_DEFAULT, BUILTIN_HEAP);
    if (context->group != GROUP_DEFAULT && context->group != GROUP_PLATFORM)
        return false;
    if (heap && !heap->sampled)
        return !row->sampled || (context->group == GROUP_DEFAULT && row->kind == ROW_TAG);
    return row->kind == ROW_TAG || row == heap || row->builtin == BUILTIN_TOTAL;
}

/* Platform's Total is RSS, so its true peak is the kernel's high-water mark. UNAVAILABLE for any other row. */
static int64_t kernels_peak(const struct capture_summary *summary, size_t group, const struct capture_summary_row *row)
{
    return group == GROUP_PLATFORM && upper_bound_class_of(group, row) == ROWS_RSS ? upper_bound_rss_mark(summary)
                                                                                   : UNAVAILABLE;
}

static int64_t peak_of(const struct capture_summary *summary, size_t group, const struct capture_summary_row *row)
{
    return larger(row->peak, kernels_peak(summary, group, row));
}

static int64_t peak_in_baseline(const struct capture_summary *baseline, size_t group,
                                const struct capture_summary_row *row)
{
    const struct capture_summary_row *before = capture_summary_find(baseline, group, row->name);
    if (before)
        return peak_of(baseline, group, before);
    return capture_summary_absence_is_zero(baseline, group, row) && baseline->groups[group].count > 0 ? 0 : UNAVAILABLE;
}

static void free_check(struct budget_check *check)
{
    free(check->name);
    free(check->program);
}

/* `index` is that of a check to replace, or the count. */
static void put(struct budget_result *result, size_t index, struct budget_check check, const char *name,
                const char *program)
{
    check.name = xcopy_text(name);
    check.program = xcopy_text(program);
    XRESERVE(result->checks, result->capacity, index + 1);
    if (index < result->count)
        free_check(&result->checks[index]);
    else
        result->count++;
    result->checks[index] = check;
}

static enum budget_status budget_status_of(const struct budget_check *check)
{
    if (check->limit == UNAVAILABLE || (check->peak == UNAVAILABLE && !check->gap.cause))
        return BUDGET_STATUS_UNMEASURED;
    if (check->peak > check->limit)
        return BUDGET_STATUS_OVER;
    return check->gap.cause && check->gap.ceiling > check->limit ? BUDGET_STATUS_INCOMPLETE : BUDGET_STATUS_WITHIN;
}

/* Samples miss a little more or less in each run, so a spike counts against a baseline only if the whole has grown. */
static bool spikes_count(const struct check_context *context, const struct budget_check *check)
{
    if (!check->by_baseline || check->peak == UNAVAILABLE)
        return true;
    const int64_t before = upper_bound_whole(context->limits->baseline, check->class);
    return before == UNAVAILABLE || upper_bound_whole(context->summary, check->class) >
                                        tolerance_limit(&context->limits->tolerance, QUANTITY_BYTES, before);
}

/* A baseline is of one program, so it says nothing of that program's helpers. The rest counts as a spike does. */
static bool omission_counts(const struct check_context *context, const struct budget_check *check, enum omission id)
{
    const struct budget_limits *limits = context->limits;
    if (!check->by_baseline)
        return true;
    return id < OMISSION_UNTRACKED && context->summary->omissions.ceilings[id] >
                                          tolerance_limit(&limits->tolerance, QUANTITY_BYTES,
                                                          bounded(upper_bound_known_whole(limits->baseline, id)));
}

/* Only the kernel's peak for a killed process bounds a row that has no value and no other bound. */
static struct gap widen_by_omissions(const struct check_context *context, const struct budget_check *check,
                                     struct gap widest)
{
    for (enum omission id = 0; id < OMISSION_COUNT; id++) {
        const struct gap gap = upper_bound_by_omission(context->summary, id, check->class, check->peak);
        if (gap.ceiling > widest.ceiling && omission_counts(context, check, id) &&
            (check->peak != UNAVAILABLE || widest.cause || id == OMISSION_KILLED))
            widest = gap;
    }
    return widest;
}

static struct gap widest_gap(const struct check_context *context, const struct capture_summary_row *row,
                             const struct budget_check *check)
{
    const struct gap lost = upper_bound_by_gaps(context->summary, context->group, row);
    const struct gap missed =
        spikes_count(context, check) ? upper_bound_by_spikes(context->summary, context->group, row) : lost;
    if (check->peak == UNAVAILABLE && !missed.cause)
        return (struct gap){0};
    return missed.ceiling > lost.ceiling ? missed : lost;
}

/* For two processes that are not over. The process in which the row has a value or a bound tells more. */
static bool replaces(const struct budget_check *check, const struct budget_check *held)
{
    if (check->status == held->status)
        return check->status == BUDGET_STATUS_INCOMPLETE ? check->gap.ceiling > held->gap.ceiling
                                                         : check->peak > held->peak;
    return held->status == BUDGET_STATUS_UNMEASURED || check->status == BUDGET_STATUS_INCOMPLETE;
}

/* The host reads its RSS only now and then. With no reading and no high-water mark, that can prove Total over its
 * budget, but not within it. */
static bool rests_on_the_host_alone(const struct check_context *context, const struct budget_check *check)
{
    const struct capture_summary_row *owners =
        capture_summary_builtin(context->summary, GROUP_DEFAULT, BUILTIN_TRACKED_TOTAL);
    return (check->class & (ROWS_RESIDENT | ROWS_SYSTEM)) && owners && owners->peak == UNAVAILABLE &&
           upper_bound_rss_mark(context->summary) == UNAVAILABLE && !context->summary->peaks_sampled;
}

static void record(struct check_context *context, const struct capture_summary_row *row, struct budget_check check)
{
    struct budget_result *result = context->result;
    check.group = context->group;
    check.class = upper_bound_class_of(context->group, row);
    check.quantity = row->quantity;
    check.target = result->target;
    check.pid = context->summary->pid;
    check.peak = peak_of(context->summary, context->group, row);
    if (check.peak <= check.limit && rests_on_the_host_alone(context, &check))
        check.peak = UNAVAILABLE;
    check.sampled = row->sampled && (kernels_peak(context->summary, context->group, row) == UNAVAILABLE ||
                                     upper_bound_rss_is_sampled(context->summary));
    check.estimate = row->estimate && kernels_peak(context->summary, context->group, row) < row->peak;
    const int64_t whole = upper_bound_whole(context->summary, check.class);
    check.whole_is_within = (whole != UNAVAILABLE && whole <= check.limit) ||
                            (row->peak_bound != UNAVAILABLE && row->peak_bound <= check.limit);
    check.gap = widen_by_omissions(context, &check, widest_gap(context, row, &check));
    check.status = budget_status_of(&check);
    context->unmeasured |= check.status == BUDGET_STATUS_UNMEASURED && check.class == ROWS_SYSTEM;

    struct name_map *rows = &result->rows[context->group][check.by_baseline];
    size_t index = result->count;
    const struct budget_check *held = name_map_get(rows, row->name, &index) ? &result->checks[index] : NULL;
    const bool held_is_over = held && held->status == BUDGET_STATUS_OVER;
    if (held && check.status != BUDGET_STATUS_OVER && (held_is_over || !replaces(&check, held)))
        return;
    put(result, held_is_over ? result->count : index, check, row->name, context->summary->program);
    name_map_put(rows, row->name, index);
}

static void judge_row(struct check_context *context, const struct capture_summary_row *row,
                      const struct row_limits *asked)
{
    const struct budget_limits *limits = context->limits;
    if (asked->has_limit)
        record(context, row, (struct budget_check){.limit = asked->limit, .baseline = UNAVAILABLE});
    if (!limits->baseline)
        return;
    const int64_t before = peak_in_baseline(limits->baseline, context->group, row);

    /* One capture may lack what the other has, such as the Platform file. A heap row must be in both. */
    const bool essential = context->group == GROUP_DEFAULT && (row->kind == ROW_TAG || row->kind == ROW_INFO);
    const int known = (before != UNAVAILABLE) + (row->peak != UNAVAILABLE);
    const bool comparable = known == 2 || (known == 1 && essential);
    if (!asked->by_baseline && !(comparable && is_compared_unasked(context, row)))
        return;
    const int64_t limit = tolerance_limit(&limits->tolerance, row->quantity, before);
    record(context, row, (struct budget_check){.limit = limit, .baseline = before, .by_baseline = true});
}

/* A budget on one function's leak still passes once that leak is mended. */
static bool judge_if_zero(struct check_context *context, const struct budget *budget)
{
    const struct capture_summary_row row = {
        .name = budget->glob, .kind = ROW_TAG, .parent = NO_PARENT, .peak_bound = UNAVAILABLE};
    if (context->group != CAPTURE_SUMMARY_SCAN || !scan_rows_absence_is_zero(context->summary, budget->glob))
        return false;
    const bool by_baseline = budget->limit == BUDGET_BASELINE;
    judge_row(context, &row,
              &(struct row_limits){.has_limit = !by_baseline, .limit = budget->limit, .by_baseline = by_baseline});
    return true;
}

static void judge_group(struct check_context *context)
{
    const struct budgets *budgets = context->limits->budgets;
    const struct capture_summary_group *group = &context->summary->groups[context->group];
    struct row_limits *asked = xalloc(group->count, sizeof *asked);
    for (size_t i = 0; i < budgets->count; i++) {
        const struct budget *budget = &budgets->items[i];
        if (budget->group == context->group && (budget->limit != BUDGET_BASELINE || context->limits->baseline))
            context->result->matched[i].found |=
                budget_match_rows(budget, context->summary, asked) || judge_if_zero(context, budget);
    }
    for (size_t i = 0; i < group->count; i++)
        judge_row(context, &group->rows[i], &asked[i]);
    free(asked);
}

static void forget_rows(struct budget_result *result)
{
    for (size_t group = 0; group < CAPTURE_SUMMARY_GROUPS; group++) {
        name_map_free(&result->rows[group][false]);
        name_map_free(&result->rows[group][true]);
    }
}

void budget_result_begin_target(struct budget_result *result, const char *name)
{
    forget_rows(result);
    result->target = name;
}

void budget_result_add(struct budget_result *result, const struct budget_limits *limits,
                       const struct capture_summary *summary)
{
    struct check_context context = {.result = result, .limits = limits, .summary = summary};
    XRESERVE(result->matched, result->matched_capacity, limits->budgets->count);
    for (; context.group < CAPTURE_SUMMARY_GROUPS; context.group++)
        if (summary->groups[context.group].count > 0)
            judge_group(&context);
    for (size_t i = 0; i < limits->budgets->count; i++)
        if (!result->matched[i].found)
            budget_match_explain(summary, &limits->budgets->items[i], &result->matched[i]);
    result->processes++;
    result->execs += summary->ends_in_exec;
    result->some_unscanned |= summary->groups[CAPTURE_SUMMARY_SCAN].count == 0 && !summary->ends_in_exec;
    result->unmeasured += context.unmeasured;
}

void budget_result_add_growth(struct budget_result *result, struct budget_check check, const char *name,
                              const struct capture_summary *summary)
{
    check.is_growth = true;
    check.target = result->target;
    check.pid = summary->pid;
    check.peak = check.limit = check.baseline = UNAVAILABLE;
    size_t index = check.status == BUDGET_STATUS_WITHIN ? 0 : result->count;
    while (index < result->count && !(result->checks[index].is_growth && result->checks[index].target == check.target &&
                                      result->checks[index].status == check.status))
        index++;
    if (index == result->count || check.growth.duration > result->checks[index].growth.duration)
        put(result, index, check, name, summary->program);
}

void budget_result_add_unseen(struct budget_result *result, struct gap gap, uint32_t classes, bool with_baseline)
{
    for (struct budget_check *check = result->checks; check < result->checks + result->count; check++) {
        if (!(check->class & classes) || (check->by_baseline && !with_baseline))
            continue;
        if (gap.ceiling > check->gap.ceiling)
            check->gap = gap;
        check->status = budget_status_of(check);
    }
}

static double fullness(const struct budget_check *check)
{
    return check->peak == UNAVAILABLE || check->limit == UNAVAILABLE
               ? 0
               : (double)check->peak / (double)larger(check->limit, 1);
}

static int compare_checks(const void *left, const void *right)
{
    const struct budget_check *a = left, *b = right;
    if (a->status != b->status)
        return a->status > b->status ? -1 : 1;
    if (a->growth.bytes_per_second != b->growth.bytes_per_second)
        return a->growth.bytes_per_second > b->growth.bytes_per_second ? -1 : 1;
    if (fullness(a) != fullness(b))
        return fullness(a) > fullness(b) ? -1 : 1;
    return a->group != b->group ? (a->group < b->group ? -1 : 1) : strcmp(a->name, b->name);
}

static void add_unmatched(struct budget_result *result, const struct budget *budget, const struct budget_match *match)
{
    const bool by_baseline = budget->limit == BUDGET_BASELINE;
    const struct budget_check check = {.status = match->gap.cause ? BUDGET_STATUS_INCOMPLETE : BUDGET_STATUS_UNKNOWN,
                                       .group = budget->group,
                                       .quantity = budget->quantity,
                                       .peak = UNAVAILABLE,
                                       .limit = by_baseline ? UNAVAILABLE : budget->limit,
                                       .gap = match->gap,
                                       .baseline = UNAVAILABLE,
                                       .by_baseline = by_baseline,
                                       .unmatched = true,
                                       .likely = *match->likely.text ? match->likely.text : NULL};
    put(result, result->count, check, budget->glob, "");
}

/* A resident row that still has no bound becomes incomplete, so that it does not outrank a row that is over. */
static void settle_unmeasured(struct budget_result *result)
{
    for (struct budget_check *check = result->checks; check < result->checks + result->count; check++) {
        if (check->status == BUDGET_STATUS_UNMEASURED && (check->class & ROWS_RESIDENT)) {
            check->gap = (struct gap){gap_cause(GAP_NOT_MEASURED), NO_CEILING};
            check->status = budget_status_of(check);
        }
    }
}

void budget_result_close(struct budget_result *result, const struct budgets *budgets)
{
    XRESERVE(result->matched, result->matched_capacity, budgets->count);
    settle_unmeasured(result);
    for (size_t i = 0; i < budgets->count; i++)
        if (!result->matched[i].found)
            add_unmatched(result, &budgets->items[i], &result->matched[i]);
    if (result->some_unscanned)
        budget_result_add_unseen(result, (struct gap){&scan_rows_unscanned, NO_CEILING}, ROWS_SCAN, true);
    if (result->count > 0)
        qsort(result->checks, result->count, sizeof *result->checks, compare_checks);
    for (size_t i = result->count; i-- > 0;) {
        const struct budget_check *check = &result->checks[i];
        if (!check->unmatched && !check->is_growth)
            name_map_put(&result->rows[check->group][check->by_baseline], check->name, i);
    }
}

void budget_result_judge(struct budget_result *result, const struct budget_limits *limits,
                         const struct capture_summary *summary)
{
    budget_result_add(result, limits, summary);
    budget_result_close(result, limits->budgets);
}

void budget_result_free(struct budget_result *result)
{
    for (size_t i = 0; i < result->count; i++)
        free_check(&result->checks[i]);
    free(result->checks);
    free(result->matched);
    forget_rows(result);
    *result = (struct budget_result){0};
}

enum budget_status budget_result_status(const struct budget_result *result)
{
    return result->count > 0 ? result->checks[0].status : BUDGET_STATUS_UNMEASURED;
}

static int64_t tightest_limit(const struct budget_result *result, size_t group, const char *name)
{
    int64_t limit = UNAVAILABLE;
    for (size_t by_baseline = 0, index = 0; by_baseline < 2; by_baseline++) {
        const int64_t found =
            name_map_get(&result->rows[group][by_baseline], name, &index) ? result->checks[index].limit : UNAVAILABLE;
        if (found != UNAVAILABLE && (limit == UNAVAILABLE || found < limit))
            limit = found;
    }
    return limit;
}

int64_t budget_result_limit(const struct budget_result *result, const struct snapshot *snapshot, enum group_id group,
                            const struct row *row)
{
    const int64_t own = tightest_limit(result, group, row->name);
    if (own != UNAVAILABLE || group != GROUP_SUMMARY)
        return own;
    const int64_t of_tag = tightest_limit(result, GROUP_DEFAULT, row->name);
    return of_tag != UNAVAILABLE && snapshot_bytes(snapshot, GROUP_DEFAULT, row->name) == row->bytes ? of_tag
                                                                                                     : UNAVAILABLE;
}
