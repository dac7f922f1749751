#include "cli/run/run_budgets.h"

#include "base/xalloc.h"
#include "budget/upper_bound.h"
#include "snapshot/row_values.h"

#include <stdlib.h>
#include <string.h>

bool run_budgets_open(struct run_budgets *budgets, const struct arguments *arguments, struct error *error)
{
    budgets->wanted = budget_gate_is_wanted(arguments);
    budgets->needs_samples =
        arguments->no_growth || (arguments->read_options && arguments->read_options->rules.count > 0);
    for (size_t i = 0; i < arguments->budgets.count; i++) {
        budgets->needs_samples |= arguments->budgets.items[i].group >= GROUP_THREADS &&
                                  arguments->budgets.items[i].group != CAPTURE_SUMMARY_SCAN;
        budgets->needs_frames |= arguments->budgets.items[i].group == CAPTURE_SUMMARY_STATS;
    }
    return budget_gate_open(&budgets->gate, arguments, error);
}

static void drop_image(struct run_budgets *budgets, struct checked_image *checked)
{
    source_close(checked->source);
    capture_summary_free(&checked->summary);
    if (checked->growth)
        growth_gate_free(checked->growth);
    free(checked->growth);
    *checked = budgets->images[--budgets->count];
}

void run_budgets_close(struct run_budgets *budgets)
{
    while (budgets->count > 0)
        drop_image(budgets, budgets->images);
    mem_free(budgets->images);
    capture_summary_free(&budgets->first);
    capture_summary_free(&budgets->tree);
    budget_gate_close(&budgets->gate);
}

/* The source stays with this image through an exec. */
static struct checked_image *checked_image_for(struct run_budgets *budgets, const struct catalog_entry *image,
                                               struct error *error)
{
    for (struct checked_image *checked = budgets->images; checked < budgets->images + budgets->count; checked++)
        if (checked->pid == image->own_pid && checked->started == image->started)
            return checked;
    XRESERVE(budgets->images, budgets->capacity, budgets->count + 1);
    struct source *source = catalog_open(image, error);
    if (!source)
        return NULL;
    source_use_read_options(source, budgets->family->read_options);
    source_measure_in_background(source, budgets->family->in_background);
    budgets->images[budgets->count] =
        (struct checked_image){.pid = image->own_pid,
                               .started = image->started,
                               .source = source,
                               .growth = budgets->gate.no_growth ? xalloc(1, sizeof(struct growth_gate)) : NULL};
    return &budgets->images[budgets->count++];
}

static bool take_past(struct checked_image *checked, bool with_stats, struct snapshot *snapshot, struct error *error)
{
    enum read_result result;
    while ((result = source_next_past(checked->source, snapshot, error)) == READ_OK) {
        if (with_stats)
            capture_summary_add(&checked->summary, snapshot);
        if (checked->growth)
            growth_gate_see(checked->growth, snapshot, false);
    }
    return result == READ_END;
}

/* The present holds every peak of memory that the segment keeps. Its stats reach back only to the sample before, so
 * the first sample needs the past. So does growth, where samples lie far apart. */
static bool sample(const struct run_budgets *budgets, struct checked_image *checked, bool last, struct error *error)
{
    struct snapshot snapshot = {0};
    const bool wants_past = budgets->needs_frames && checked->summary.snapshot_count == 0;
    const bool done = (!(wants_past || checked->growth) || take_past(checked, wants_past, &snapshot, error)) &&
                      (budgets->needs_samples ? source_now : source_now_unnamed)(checked->source, &snapshot, error);
    if (done)
        capture_summary_add(&checked->summary, &snapshot);
    if (done && checked->growth)
        growth_gate_see(checked->growth, &snapshot, last);
    snapshot_free(&snapshot);
    return done;
}

static void note_rss_mark(struct run_budgets *budgets, struct capture_summary *summary, bool has_baseline)
{
    const int64_t mark = upper_bound_rss_mark(summary);
    budgets->highest_mark = larger(budgets->highest_mark, mark);
    budgets->lacks_mark |= mark == UNAVAILABLE || upper_bound_growth_before_kill(summary) > 0;
    budgets->baseline_was_killed |= has_baseline && summary->killed;
    if (mark == UNAVAILABLE)
        budgets->killed_growth = larger(budgets->killed_growth, upper_bound_growth_before_kill(summary));
}

/* A lost child is left to allow_for_lost_children, which knows a bound. */
static void note_lost_child(struct run_budgets *budgets, struct capture_summary *summary, bool has_baseline)
{
    if (!(summary->gaps & gap_bit(GAP_CHILDREN)))
        return;
    budgets->lost_child = true;
    budgets->baseline_lost_child |= has_baseline;
    summary->gaps &= ~gap_bit(GAP_CHILDREN);
}

/* A baseline is of one program, so it says nothing of that program's helpers. */
static void judge(struct run_budgets *budgets, struct capture_summary *summary, bool in_any_case)
{
    struct budget_limits limits = budgets->gate.limits;
    if (limits.baseline && !in_any_case && strcmp(limits.baseline->program, summary->program) != 0)
        limits.baseline = NULL;
    note_rss_mark(budgets, summary, limits.baseline != NULL);
    note_lost_child(budgets, summary, limits.baseline != NULL);
    budgets->baseline_is_met |= limits.baseline != NULL;
    budget_result_add(&budgets->gate.result, &limits, summary);
}

static void fail_to_judge(struct run_budgets *budgets, const struct catalog_entry *image, const char *cause)
{
    struct error failure;
    error_set(&failure, "%s (%d) could not be held to the budgets: %s", image->program, image->pid, cause);
    deferred_errors_fail(budgets->errors, &failure);
}

static void judge_member(void *context, const struct member *member)
{
    struct run_budgets *budgets = context;
    struct error error;
    struct checked_image *checked = checked_image_for(budgets, &member->image, &error);
    if (checked) {
        checked->summary.reserved_when_measured = member->settled_reserve;
        checked->summary.ends_in_exec = member->image.replaced;
    }
    const bool done = checked && sample(budgets, checked, true, &error);
    if (done && checked->growth)
        growth_gate_judge(checked->growth, &checked->summary, &budgets->gate.result);
    if (done && member->first && !member->image.replaced && budgets->first.snapshot_count == 0) {
        budgets->first = checked->summary;
        checked->summary = (struct capture_summary){0};
    } else if (done) {
        judge(budgets, &checked->summary, false);
    }
    if (checked)
        drop_image(budgets, checked);
    if (!done)
        fail_to_judge(budgets, &member->image, error.text);
}

/* A failure here comes again, and is told, when the image ends. */
static void sample_member(void *context, const struct member *member)
{
    struct run_budgets *budgets = context;
    struct error ignored;
    struct checked_image *checked =
        budgets->needs_samples ? checked_image_for(budgets, &member->image, &ignored) : NULL;
    if (checked)
        sample(budgets, checked, false, &ignored);
}

void run_budgets_follow(struct run_budgets *budgets, struct family *family, struct deferred_errors *errors)
{
    budgets->family = family;
    budgets->errors = errors;
    if (budgets->wanted)
        family->observer = (struct observer){.context = budgets, .measured = sample_member, .ended = judge_member};
}

void run_budgets_step(struct run_budgets *budgets)
{
    for (size_t i = 0; budgets->needs_frames && i < budgets->count; i++)
        source_drain(budgets->images[i].source);
}

void run_budgets_see_tree(struct run_budgets *budgets, const struct run_tree *tree, bool last)
{
    if (!budgets->wanted)
        return;
    if (tree->source)
        capture_summary_add(&budgets->tree, &tree->latest);
    if (!last)
        return;
    budgets->missed_by_tree = run_tree_omissions(tree);
    if (!tree->source)
        return;
    budgets->baseline_is_met = true;
    budget_result_add(&budgets->gate.result, &budgets->gate.limits, &budgets->tree);
}

/* A lone process has been judged by itself. */
static void allow_for_missed_by_tree(struct run_budgets *budgets)
{
    if (family_count_processes(budgets->family) < 2)
        return;
    for (enum omission id = OMISSION_BRIEF_HEAP; id <= OMISSION_BRIEF_RSS; id++) {
        const struct gap gap = {omission_cause(id), budgets->missed_by_tree.ceilings[id]};
        if (gap.ceiling > 0)
            budget_result_add_unseen(&budgets->gate.result, gap, gap.cause->bounded, false);
    }
}

/* A killed process leaves no high-water mark, but whoever reaps it hands that on to the run. A parent that ignores
 * SIGCHLD does not, so the kernel's peak only ever raises a bound. */
static void allow_for_killed(struct run_budgets *budgets)
{
    const struct family *family = budgets->family;
    const struct gap gap = {gap_cause(GAP_KILLED), larger(family_ceiling(family), budgets->killed_growth)};
    const bool proved =
        family->some_were_killed && family_had_larger(family, budgets->highest_mark) && family->unseen.count == 0;
    if (proved || budgets->lacks_mark)
        budget_result_add_unseen(&budgets->gate.result, gap, ROWS_RESIDENT, proved && budgets->baseline_was_killed);
}

static void allow_for_forked_children(struct run_budgets *budgets)
{
    static const struct gap_cause cause = {
        .text =
            "a forked child that never allocated grew larger than every tracked process, in memory that it inherited",
        .remedy = "raise the budget to its size, or budget Heap or its tags"};
    const int64_t peak = family_larger_child(budgets->family, budgets->highest_mark);
    if (peak > 0)
        budget_result_add_unseen(&budgets->gate.result, (struct gap){&cause, peak}, ROWS_RESIDENT, false);
}

/* RSS says nothing of the other rows, such as external memory. A child that lives on is among the unseen. */
static void allow_for_lost_children(struct run_budgets *budgets)
{
    if (!budgets->lost_child)
        return;
    struct budget_result *result = &budgets->gate.result;
    const struct gap gap = {gap_cause(GAP_CHILDREN), family_ceiling(budgets->family)};
    budget_result_add_unseen(result, gap, ROWS_WITHIN_RSS, budgets->baseline_lost_child);
    budget_result_add_unseen(result, (struct gap){gap.cause, NO_CEILING},
                             (gap.cause->unbounded & ~(uint32_t)ROWS_WITHIN_RSS) | ROWS_SCAN,
                             budgets->baseline_lost_child);
}

static void allow_for_unseen(struct run_budgets *budgets, bool with_baseline)
{
    const struct unseen *unseen = &budgets->family->unseen;
    if (unseen->count == 0)
        return;
    budgets->unseen_text = unseen->cause;
    budgets->unseen.text = budgets->unseen_text.text;
    const struct gap gap = {&budgets->unseen, family_unseen_ceiling(budgets->family, budgets->highest_mark)};
    budget_result_add_unseen(&budgets->gate.result, gap, ROWS_WITHIN_RSS, with_baseline);
    budget_result_add_unseen(&budgets->gate.result, (struct gap){gap.cause, NO_CEILING}, ROWS_SCAN, with_baseline);
}

void run_budgets_finish(struct run_budgets *budgets)
{
    if (!budgets->wanted)
        return;
    struct family *family = budgets->family;
    for (const struct member *member = family->members; member < family->members + family->count; member++)
        if (member->image.state == PROCESS_LIVE)
            judge_member(budgets, member);
    family->observer = (struct observer){0};

    /* The baseline's program may be among the unseen, unless it has been met. */
    const struct capture_summary *baseline = budgets->gate.limits.baseline;
    const bool is_met =
        budgets->baseline_is_met || (baseline && strcmp(baseline->program, budgets->first.program) == 0);
    budgets->first.omissions.ceilings[OMISSION_RSS_LIMIT] = family->highest_rss; /* the run has reaped it */
    if (budgets->first.snapshot_count > 0)
        judge(budgets, &budgets->first, !budgets->baseline_is_met);
    allow_for_lost_children(budgets);
    allow_for_unseen(budgets, !is_met);
    allow_for_forked_children(budgets);
    allow_for_killed(budgets);
    allow_for_missed_by_tree(budgets);
    if (budgets->gate.result.processes > 0)
        budgets->status = budget_gate_tell(&budgets->gate, stderr, "llmtop: ", false);
    else
        budgets->status = BUDGET_STATUS_UNMEASURED;
}
