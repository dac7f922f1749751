#include "cli/run/run_budgets.h"

#include "base/mem.h"
#include "budget/upper_bound.h"
#include "snapshot/row_values.h"

#include <string.h>

bool referee_open(struct referee *referee, const struct arguments *arguments, struct error *error)
{
    referee->wanted = gate_is_wanted(arguments);
    referee->needs_samples = arguments->lens && arguments->lens->rules.count > 0;
    for (size_t i = 0; i < arguments->budgets.count; i++) {
        referee->needs_samples |= arguments->budgets.items[i].group >= GROUP_THREADS;
        referee->needs_frames |= arguments->budgets.items[i].group == DIGEST_STATS;
    }
    return gate_open(&referee->gate, arguments, error);
}

static void drop_entrant(struct referee *referee, struct entrant *entrant)
{
    source_close(entrant->source);
    digest_free(&entrant->digest);
    *entrant = referee->entrants[--referee->count];
}

void referee_close(struct referee *referee)
{
    while (referee->count > 0)
        drop_entrant(referee, referee->entrants);
    mem_free(referee->entrants);
    digest_free(&referee->first);
    gate_close(&referee->gate);
}

static bool out_of_memory(struct error *error)
{
    return error_set(error, "there is no memory to judge the budgets");
}

/* The source stays with this image through an exec. */
static struct entrant *entrant_for(struct referee *referee, const struct catalog_entry *image, struct error *error)
{
    for (struct entrant *entrant = referee->entrants; entrant < referee->entrants + referee->count; entrant++)
        if (entrant->pid == image->own_pid && entrant->started == image->started)
            return entrant;
    if (!MEM_RESERVE(referee->entrants, referee->capacity, referee->count + 1)) {
        out_of_memory(error);
        return NULL;
    }
    struct source *source = catalog_open(image, error);
    if (!source)
        return NULL;
    source_use_lens(source, referee->family->lens);
    referee->entrants[referee->count] =
        (struct entrant){.pid = image->own_pid, .started = image->started, .source = source};
    return &referee->entrants[referee->count++];
}

static bool take_past(struct entrant *entrant, struct snapshot *snapshot, struct error *error)
{
    enum read_result result;
    while ((result = source_next_past(entrant->source, snapshot, error)) == READ_OK)
        if (!digest_add(&entrant->digest, snapshot))
            return out_of_memory(error);
    return result == READ_END;
}

/* The present holds every peak of memory that the segment keeps. Its stats reach back only to the sample before, so
 * the first needs the past. */
static bool sample(const struct referee *referee, struct entrant *entrant, struct error *error)
{
    struct snapshot snapshot = {0};
    const bool wants_past = referee->needs_frames && entrant->digest.moments == 0;
    const bool done = (!wants_past || take_past(entrant, &snapshot, error)) &&
                      (referee->needs_samples ? source_now : source_now_unnamed)(entrant->source, &snapshot, error) &&
                      (digest_add(&entrant->digest, &snapshot) || out_of_memory(error));
    snapshot_free(&snapshot);
    return done;
}

static void note_rss_mark(struct referee *referee, struct digest *digest, bool has_baseline)
{
    const int64_t mark = ceiling_rss_mark(digest);
    referee->highest_mark = figure_max(referee->highest_mark, mark);
    referee->lacks_mark |= mark == UNAVAILABLE || ceiling_growth_before_kill(digest) > 0;
    referee->baseline_was_killed |= has_baseline && digest->killed;
    if (mark == UNAVAILABLE)
        referee->killed_growth = figure_max(referee->killed_growth, ceiling_growth_before_kill(digest));
}

/* That is left to allow_for_lost_children, which knows a bound. */
static void note_lost_child(struct referee *referee, struct digest *digest, bool has_baseline)
{
    if (!(digest->gaps & gap_bit(GAP_CHILDREN)))
        return;
    referee->lost_child = true;
    referee->baseline_lost_child |= has_baseline;
    digest->gaps &= ~gap_bit(GAP_CHILDREN);
}

/* A baseline is of one program, so it says nothing of that program's helpers. */
static bool judge(struct referee *referee, struct digest *digest, bool in_any_case, struct error *error)
{
    struct criteria criteria = referee->gate.criteria;
    if (criteria.baseline && !in_any_case && strcmp(criteria.baseline->program, digest->program) != 0)
        criteria.baseline = NULL;
    note_rss_mark(referee, digest, criteria.baseline != NULL);
    note_lost_child(referee, digest, criteria.baseline != NULL);
    referee->baseline_is_met |= criteria.baseline != NULL;
    return verdict_add(&referee->gate.verdict, &criteria, digest) || out_of_memory(error);
}

static void fail_to_judge(struct referee *referee, const struct catalog_entry *image, const char *cause)
{
    struct error failure;
    error_set(&failure, "%s (%d) could not be held to the budgets: %s", image->program, image->pid, cause);
    notices_fail(referee->notices, &failure);
}

static void conclude(void *context, const struct member *member)
{
    struct referee *referee = context;
    struct error error;
    struct entrant *entrant = entrant_for(referee, &member->image, &error);
    if (entrant)
        entrant->digest.reserved_when_measured = member->settled_reserve;
    bool done = entrant && sample(referee, entrant, &error);
    if (done && member->first && !member->image.replaced && referee->first.moments == 0) {
        referee->first = entrant->digest;
        entrant->digest = (struct digest){0};
    } else if (done) {
        done = judge(referee, &entrant->digest, false, &error);
    }
    if (entrant)
        drop_entrant(referee, entrant);
    if (!done)
        fail_to_judge(referee, &member->image, error.text);
}

/* A failure here comes again, and is told, when the image ends. */
static void glance(void *context, const struct member *member)
{
    struct referee *referee = context;
    struct error ignored;
    struct entrant *entrant = referee->needs_samples ? entrant_for(referee, &member->image, &ignored) : NULL;
    if (entrant)
        sample(referee, entrant, &ignored);
}

void referee_follow(struct referee *referee, struct family *family, struct notices *notices)
{
    referee->family = family;
    referee->notices = notices;
    if (referee->wanted)
        family->observer = (struct observer){.context = referee, .measured = glance, .ended = conclude};
}

void referee_step(struct referee *referee)
{
    for (size_t i = 0; referee->needs_frames && i < referee->count; i++)
        source_keep_up(referee->entrants[i].source);
}

/* A killed process leaves no high-water mark, but whoever reaps it hands that on to the run. A parent that ignores
 * SIGCHLD does not, so the kernel's figure only ever raises a bound. */
static void allow_for_killed(struct referee *referee)
{
    const struct family *family = referee->family;
    const struct gap gap = {gap_cause(GAP_KILLED), figure_max(family_ceiling(family), referee->killed_growth)};
    const bool proved =
        family->some_were_killed && family_had_larger(family, referee->highest_mark) && family->unseen.count == 0;
    if (proved || referee->lacks_mark)
        verdict_add_unseen(&referee->gate.verdict, gap, ROWS_RESIDENT, proved && referee->baseline_was_killed);
}

static void allow_for_forked_children(struct referee *referee)
{
    static const struct gap_cause cause = {
        .text =
            "a forked child that never allocated grew larger than every tracked process, in memory that it inherited",
        .remedy = "raise the budget to its size, or budget Heap or its tags"};
    const int64_t peak = family_larger_child(referee->family, referee->highest_mark);
    if (peak > 0)
        verdict_add_unseen(&referee->gate.verdict, (struct gap){&cause, peak}, ROWS_RESIDENT, false);
}

/* RSS says nothing of the other rows, such as external memory. A child that lives on is among the unseen. */
static void allow_for_lost_children(struct referee *referee)
{
    if (!referee->lost_child)
        return;
    struct verdict *verdict = &referee->gate.verdict;
    const struct gap gap = {gap_cause(GAP_CHILDREN), family_ceiling(referee->family)};
    verdict_add_unseen(verdict, gap, ROWS_WITHIN_RSS, referee->baseline_lost_child);
    verdict_add_unseen(verdict, (struct gap){gap.cause, NO_CEILING}, gap.cause->unbounded & ~(uint32_t)ROWS_WITHIN_RSS,
                       referee->baseline_lost_child);
}

static void allow_for_unseen(struct referee *referee, bool with_baseline)
{
    const struct unseen *unseen = &referee->family->unseen;
    if (unseen->count == 0)
        return;
    referee->unseen_text = unseen->cause;
    referee->unseen.text = referee->unseen_text.text;
    const struct gap gap = {&referee->unseen, family_unseen_ceiling(referee->family, referee->highest_mark)};
    verdict_add_unseen(&referee->gate.verdict, gap, ROWS_WITHIN_RSS, with_baseline);
}

void referee_finish(struct referee *referee)
{
    if (!referee->wanted)
        return;
    struct family *family = referee->family;
    for (const struct member *member = family->members; member < family->members + family->count; member++)
        if (member->image.state == PROCESS_LIVE)
            conclude(referee, member);
    family->observer = (struct observer){0};

    /* The baseline's program may be among the unseen, unless it has been met. */
    const struct digest *baseline = referee->gate.criteria.baseline;
    const bool is_met =
        referee->baseline_is_met || (baseline && strcmp(baseline->program, referee->first.program) == 0);
    referee->first.omissions.ceilings[OMISSION_RSS_LIMIT] = family->highest_rss; /* the run has reaped it */
    struct error error;
    if (referee->first.moments > 0 && !judge(referee, &referee->first, !referee->baseline_is_met, &error))
        notices_fail(referee->notices, &error);
    allow_for_lost_children(referee);
    allow_for_unseen(referee, !is_met);
    allow_for_forked_children(referee);
    allow_for_killed(referee);
    if (referee->gate.verdict.processes > 0)
        referee->standing = gate_tell(&referee->gate, stderr, "llmtop: ", false);
    else
        referee->standing = STANDING_UNMEASURED;
}
