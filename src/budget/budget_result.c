#include "budget/budget_result.h"

#include "base/mem.h"
#include "budget/upper_bound.h"
#include "segment/section_cache.h"
#include "snapshot/row_values.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define WILDCARDS "*?["

/* What the budgets ask of one row. */
struct terms {
    const struct budget *budget; /* the one with a size that holds, or NULL */
    bool named;                  /* in full, by that budget */
    bool compared;               /* with the baseline */
};

struct trial {
    struct verdict *verdict;
    const struct criteria *criteria;
    const struct digest *digest;
    size_t group;
    struct terms *terms; /* for each row of that group */
    bool unmeasured;
};

static void impose(struct terms *terms, const struct budget *budget, bool named)
{
    if (budget->limit == BUDGET_BASELINE) {
        terms->compared = true;
    } else if (!terms->budget || named > terms->named ||
               (named == terms->named && budget->limit < terms->budget->limit)) {
        terms->budget = budget;
        terms->named = named;
    }
}

/* A time is no limit for a count, but 0 is one for anything. */
static bool suits(const struct budget *budget, const struct digest_row *row)
{
    return budget->quantity == row->quantity || budget->limit == 0 || budget->limit == BUDGET_BASELINE;
}

static bool impose_on_matches(struct trial *trial, const struct budget *budget, int flags)
{
    const struct digest_group *group = &trial->digest->groups[trial->group];
    const bool tags_alone = strchr(WILDCARDS, *budget->glob);
    bool matched = false;
    for (size_t i = 0; i < group->count; i++) {
        const struct digest_row *row = &group->rows[i];
        if ((row->kind == ROW_TAG || !tags_alone) && suits(budget, row) &&
            fnmatch(budget->glob, row->name, flags) == 0) {
            impose(&trial->terms[i], budget, !strpbrk(budget->glob, WILDCARDS));
            matched = true;
        }
    }
    return matched;
}

/* A name stands for itself, though it holds brackets or a backslash. With a star it is a glob as well. */
static bool apply(struct trial *trial, const struct budget *budget)
{
    const struct digest_row *row = digest_find(trial->digest, trial->group, budget->glob);
    if (row && !suits(budget, row))
        return false;
    if (row)
        impose(&trial->terms[row - trial->digest->groups[trial->group].rows], budget, true);
    if (row && !strchr(budget->glob, '*'))
        return true;
    return impose_on_matches(trial, budget, 0) || row || impose_on_matches(trial, budget, FNM_CASEFOLD);
}

/* Sampled peaks vary from run to run, so they are compared unasked only in a capture that has no others. */
static bool is_compared_unasked(const struct trial *trial, const struct digest_row *row)
{
    const struct digest_row *heap = digest_find(trial->digest, GROUP_DEFAULT, "Heap");
    if (trial->group != GROUP_DEFAULT && trial->group != GROUP_PLATFORM)
        return false;
    if (heap && !heap->sampled)
        return !row->sampled || (trial->group == GROUP_DEFAULT && row->kind == ROW_TAG);
    return row->kind == ROW_TAG || row == heap || strcmp(row->name, "Total") == 0;
}

/* Platform's Total is RSS, so its true peak is the kernel's high-water mark. UNAVAILABLE for any other row. */
static int64_t kernels_peak(const struct digest *digest, size_t group, const struct digest_row *row)
{
    return group == GROUP_PLATFORM && ceiling_class_of(group, row) == ROWS_RSS ? ceiling_rss_mark(digest) : UNAVAILABLE;
}

static int64_t peak_of(const struct digest *digest, size_t group, const struct digest_row *row)
{
    return figure_max(row->peak, kernels_peak(digest, group, row));
}

static int64_t peak_in_baseline(const struct digest *baseline, size_t group, const struct digest_row *row)
{
    const struct digest_row *before = digest_find(baseline, group, row->name);
    if (before)
        return peak_of(baseline, group, before);
    return digest_absence_is_zero(baseline, group, row) && baseline->groups[group].count > 0 ? 0 : UNAVAILABLE;
}

static void free_finding(struct finding *finding)
{
    free(finding->name);
    free(finding->program);
}

/* `index` is a finding to replace, or the count. */
static bool put(struct verdict *verdict, size_t index, struct finding finding, const char *name, const char *program)
{
    finding.name = strdup(name);
    finding.program = strdup(program);
    if (!finding.name || !finding.program || !MEM_RESERVE(verdict->findings, verdict->capacity, index + 1)) {
        free_finding(&finding);
        return false;
    }
    if (index < verdict->count)
        free_finding(&verdict->findings[index]);
    else
        verdict->count++;
    verdict->findings[index] = finding;
    return true;
}

static enum standing standing_of(const struct finding *finding)
{
    if (finding->limit == UNAVAILABLE || (finding->peak == UNAVAILABLE && !finding->gap.cause))
        return STANDING_UNMEASURED;
    if (finding->peak > finding->limit)
        return STANDING_OVER;
    return finding->gap.cause && finding->gap.ceiling > finding->limit ? STANDING_INCOMPLETE : STANDING_WITHIN;
}

/* Samples miss a little more or less in each run, so a spike counts against a baseline only if the whole has grown. */
static bool spikes_count(const struct trial *trial, const struct finding *finding)
{
    if (!finding->by_baseline || finding->peak == UNAVAILABLE)
        return true;
    const int64_t before = ceiling_whole(trial->criteria->baseline, finding->class);
    return before == UNAVAILABLE || ceiling_whole(trial->digest, finding->class) >
                                        tolerance_limit(&trial->criteria->tolerance, QUANTITY_BYTES, before);
}

/* A baseline is of one program, so it says nothing of that program's helpers. The rest counts as a spike does. */
static bool omission_counts(const struct trial *trial, const struct finding *finding, enum omission id)
{
    const struct criteria *criteria = trial->criteria;
    if (!finding->by_baseline)
        return true;
    return id < OMISSION_UNTRACKED && trial->digest->omissions.ceilings[id] >
                                          tolerance_limit(&criteria->tolerance, QUANTITY_BYTES,
                                                          bounded(ceiling_known_whole(criteria->baseline, id)));
}

/* Only the kernel's figure for a killed process bounds a row that has no figure and no other bound. */
static struct gap widen_by_omissions(const struct trial *trial, const struct finding *finding, struct gap widest)
{
    for (enum omission id = 0; id < OMISSION_COUNT; id++) {
        const struct gap gap = ceiling_by_omission(trial->digest, id, finding->class, finding->peak);
        if (gap.ceiling > widest.ceiling && omission_counts(trial, finding, id) &&
            (finding->peak != UNAVAILABLE || widest.cause || id == OMISSION_KILLED))
            widest = gap;
    }
    return widest;
}

static struct gap widest_gap(const struct trial *trial, const struct digest_row *row, const struct finding *finding)
{
    const struct gap lost = ceiling_by_gaps(trial->digest, trial->group, row);
    const struct gap missed = spikes_count(trial, finding) ? ceiling_by_spikes(trial->digest, trial->group, row) : lost;
    if (finding->peak == UNAVAILABLE && !missed.cause)
        return (struct gap){0};
    return missed.ceiling > lost.ceiling ? missed : lost;
}

/* Of two processes, neither of them over. One in which the row has a figure or a bound tells more. */
static bool replaces(const struct finding *finding, const struct finding *held)
{
    if (finding->standing == held->standing)
        return finding->standing == STANDING_INCOMPLETE ? finding->gap.ceiling > held->gap.ceiling
                                                        : finding->peak > held->peak;
    return held->standing == STANDING_UNMEASURED || finding->standing == STANDING_INCOMPLETE;
}

/* The host reads its RSS only now and then. With no measurement and no high-water mark, that can prove Total over its
 * budget, but not within it. */
static bool rests_on_the_host_alone(const struct trial *trial, const struct finding *finding)
{
    const struct digest_row *owners = digest_find(trial->digest, GROUP_DEFAULT, "TrackedTotal");
    return (finding->class & (ROWS_RESIDENT | ROWS_SYSTEM)) && owners && owners->peak == UNAVAILABLE &&
           ceiling_rss_mark(trial->digest) == UNAVAILABLE && !trial->digest->peaks_sampled;
}

static bool record(struct trial *trial, const struct digest_row *row, struct finding finding)
{
    struct verdict *verdict = trial->verdict;
    finding.group = trial->group;
    finding.class = ceiling_class_of(trial->group, row);
    finding.quantity = row->quantity;
    finding.target = verdict->target;
    finding.pid = trial->digest->pid;
    finding.peak = peak_of(trial->digest, trial->group, row);
    if (finding.peak <= finding.limit && rests_on_the_host_alone(trial, &finding))
        finding.peak = UNAVAILABLE;
    finding.sampled = row->sampled && kernels_peak(trial->digest, trial->group, row) == UNAVAILABLE;
    finding.estimate = row->estimate && kernels_peak(trial->digest, trial->group, row) < row->peak;
    const int64_t whole = ceiling_whole(trial->digest, finding.class);
    finding.whole_is_within = whole != UNAVAILABLE && whole <= finding.limit;
    finding.gap = widen_by_omissions(trial, &finding, widest_gap(trial, row, &finding));
    finding.standing = standing_of(&finding);
    trial->unmeasured |= finding.standing == STANDING_UNMEASURED && finding.class == ROWS_SYSTEM;

    struct name_map *rows = &verdict->rows[trial->group][finding.by_baseline];
    size_t index = verdict->count;
    const struct finding *held = name_map_get(rows, row->name, &index) ? &verdict->findings[index] : NULL;
    const bool held_is_over = held && held->standing == STANDING_OVER;
    if (held && finding.standing != STANDING_OVER && (held_is_over || !replaces(&finding, held)))
        return true;
    return put(verdict, held_is_over ? verdict->count : index, finding, row->name, trial->digest->program) &&
           name_map_put(rows, row->name, index);
}

static bool judge_row(struct trial *trial, const struct digest_row *row, const struct terms *terms)
{
    const struct criteria *criteria = trial->criteria;
    if (terms->budget && !record(trial, row, (struct finding){.limit = terms->budget->limit, .baseline = UNAVAILABLE}))
        return false;
    if (!criteria->baseline)
        return true;
    const int64_t before = peak_in_baseline(criteria->baseline, trial->group, row);

    /* One capture may lack what the other has, such as the Platform file. But the heap is the point of it. */
    const bool essential = trial->group == GROUP_DEFAULT && (row->kind == ROW_TAG || row->kind == ROW_INFO);
    const int known = (before != UNAVAILABLE) + (row->peak != UNAVAILABLE);
    const bool comparable = known == 2 || (known == 1 && essential);
    if (!terms->compared && !(comparable && is_compared_unasked(trial, row)))
        return true;
    const int64_t limit = tolerance_limit(&criteria->tolerance, row->quantity, before);
    return record(trial, row, (struct finding){.limit = limit, .baseline = before, .by_baseline = true});
}

static bool is_or_ends_in(const char *path, const char *name)
{
    const size_t length = strlen(path), wanted = strlen(name);
    return length >= wanted && strcasecmp(path + length - wanted, name) == 0 &&
           (length == wanted || path[length - wanted - 1] == '/');
}

/* The console shows a row without its group and its parents, so those are what a budget most often lacks. */
static void find_likely(const struct digest *digest, const struct budget *budget, struct match *match)
{
    for (size_t i = 0; i <= DIGEST_STATS && budget->group != DIGEST_STATS; i++) {
        const size_t group = i == 0 ? budget->group : i - 1;
        const struct digest_group *rows = &digest->groups[group];
        for (size_t row = 0; row < rows->count; row++) {
            if (is_or_ends_in(rows->rows[row].name, budget->glob)) {
                match->likely = budget_subject(group, rows->rows[row].name);
                return;
            }
        }
    }
}

static bool judge_group(struct trial *trial)
{
    const struct budgets *budgets = trial->criteria->budgets;
    const struct digest_group *group = &trial->digest->groups[trial->group];
    struct terms *terms = calloc(group->count, sizeof *terms);
    if (!terms)
        return false;
    trial->terms = terms;
    for (size_t i = 0; i < budgets->count; i++) {
        const struct budget *budget = &budgets->items[i];
        if (budget->group == trial->group && (budget->limit != BUDGET_BASELINE || trial->criteria->baseline))
            trial->verdict->matched[i].found |= apply(trial, budget);
    }
    bool done = true;
    for (size_t i = 0; done && i < group->count; i++)
        done = judge_row(trial, &group->rows[i], &terms[i]);
    free(terms);
    return done;
}

static void forget_rows(struct verdict *verdict)
{
    for (size_t group = 0; group < DIGEST_GROUPS; group++) {
        name_map_free(&verdict->rows[group][false]);
        name_map_free(&verdict->rows[group][true]);
    }
}

void verdict_begin_target(struct verdict *verdict, const char *name)
{
    forget_rows(verdict);
    verdict->target = name;
}

static void explain_no_match(const struct digest *digest, const struct budget *budget, struct match *match)
{
    const struct digest_row wanted = {.name = budget->glob, .kind = ROW_TAG, .parent = NO_PARENT};
    if (!*match->likely.text)
        find_likely(digest, budget, match);
    if (!match->gap.cause)
        match->gap = ceiling_by_gaps(digest, budget->group, &wanted);
}

bool verdict_add(struct verdict *verdict, const struct criteria *criteria, const struct digest *digest)
{
    struct trial trial = {.verdict = verdict, .criteria = criteria, .digest = digest};
    if (!MEM_RESERVE(verdict->matched, verdict->matched_capacity, criteria->budgets->count))
        return false;
    for (; trial.group < DIGEST_GROUPS; trial.group++)
        if (digest->groups[trial.group].count > 0 && !judge_group(&trial))
            return false;
    for (size_t i = 0; i < criteria->budgets->count; i++)
        if (!verdict->matched[i].found)
            explain_no_match(digest, &criteria->budgets->items[i], &verdict->matched[i]);
    verdict->processes++;
    verdict->unmeasured += trial.unmeasured;
    return true;
}

void verdict_add_unseen(struct verdict *verdict, struct gap gap, uint32_t classes, bool with_baseline)
{
    for (struct finding *finding = verdict->findings; finding < verdict->findings + verdict->count; finding++) {
        if (!(finding->class & classes) || (finding->by_baseline && !with_baseline))
            continue;
        if (gap.ceiling > finding->gap.ceiling)
            finding->gap = gap;
        finding->standing = standing_of(finding);
    }
}

static double fullness(const struct finding *finding)
{
    return finding->peak == UNAVAILABLE || finding->limit == UNAVAILABLE
               ? 0
               : (double)finding->peak / (double)figure_max(finding->limit, 1);
}

static int compare_findings(const void *left, const void *right)
{
    const struct finding *a = left, *b = right;
    if (a->standing != b->standing)
        return a->standing > b->standing ? -1 : 1;
    if (fullness(a) != fullness(b))
        return fullness(a) > fullness(b) ? -1 : 1;
    return a->group != b->group ? (a->group < b->group ? -1 : 1) : strcmp(a->name, b->name);
}

static bool add_unmatched(struct verdict *verdict, const struct budget *budget, const struct match *match)
{
    const bool by_baseline = budget->limit == BUDGET_BASELINE;
    const struct finding finding = {.standing = match->gap.cause ? STANDING_INCOMPLETE : STANDING_UNKNOWN,
                                    .group = budget->group,
                                    .quantity = budget->quantity,
                                    .peak = UNAVAILABLE,
                                    .limit = by_baseline ? UNAVAILABLE : budget->limit,
                                    .gap = match->gap,
                                    .baseline = UNAVAILABLE,
                                    .by_baseline = by_baseline,
                                    .unmatched = true,
                                    .likely = *match->likely.text ? match->likely.text : NULL};
    return put(verdict, verdict->count, finding, budget->glob, "");
}

/* Resident rows that nothing has bounded by now are unseen like any other, and do not hide a row that is over. */
static void settle_unmeasured(struct verdict *verdict)
{
    for (struct finding *finding = verdict->findings; finding < verdict->findings + verdict->count; finding++) {
        if (finding->standing == STANDING_UNMEASURED && (finding->class & ROWS_RESIDENT)) {
            finding->gap = (struct gap){gap_cause(GAP_NOT_MEASURED), NO_CEILING};
            finding->standing = standing_of(finding);
        }
    }
}

bool verdict_close(struct verdict *verdict, const struct budgets *budgets)
{
    if (!MEM_RESERVE(verdict->matched, verdict->matched_capacity, budgets->count))
        return false;
    settle_unmeasured(verdict);
    for (size_t i = 0; i < budgets->count; i++)
        if (!verdict->matched[i].found && !add_unmatched(verdict, &budgets->items[i], &verdict->matched[i]))
            return false;
    if (verdict->count > 0)
        qsort(verdict->findings, verdict->count, sizeof *verdict->findings, compare_findings);
    bool done = true;
    for (size_t i = verdict->count; done && i-- > 0;) {
        const struct finding *finding = &verdict->findings[i];
        if (!finding->unmatched)
            done = name_map_put(&verdict->rows[finding->group][finding->by_baseline], finding->name, i);
    }
    return done;
}

bool verdict_judge(struct verdict *verdict, const struct criteria *criteria, const struct digest *digest)
{
    return verdict_add(verdict, criteria, digest) && verdict_close(verdict, criteria->budgets);
}

void verdict_free(struct verdict *verdict)
{
    for (size_t i = 0; i < verdict->count; i++)
        free_finding(&verdict->findings[i]);
    mem_free(verdict->findings);
    mem_free(verdict->matched);
    forget_rows(verdict);
    *verdict = (struct verdict){0};
}

enum standing verdict_standing(const struct verdict *verdict)
{
    return verdict->count > 0 ? verdict->findings[0].standing : STANDING_UNMEASURED;
}

static int64_t tightest_limit(const struct verdict *verdict, size_t group, const char *name)
{
    int64_t limit = UNAVAILABLE;
    for (size_t by_baseline = 0, index = 0; by_baseline < 2; by_baseline++) {
        const int64_t found = name_map_get(&verdict->rows[group][by_baseline], name, &index)
                                  ? verdict->findings[index].limit
                                  : UNAVAILABLE;
        if (found != UNAVAILABLE && (limit == UNAVAILABLE || found < limit))
            limit = found;
    }
    return limit;
}

int64_t verdict_limit(const struct verdict *verdict, const struct snapshot *snapshot, enum group_id group,
                      const struct row *row)
{
    const int64_t own = tightest_limit(verdict, group, row->name);
    if (own != UNAVAILABLE || group != GROUP_SUMMARY)
        return own;
    const int64_t of_tag = tightest_limit(verdict, GROUP_DEFAULT, row->name);
    return of_tag != UNAVAILABLE && snapshot_bytes(snapshot, GROUP_DEFAULT, row->name) == row->bytes ? of_tag
                                                                                                     : UNAVAILABLE;
}
