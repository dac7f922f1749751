#include "frames/activity/hitch_findings.h"

#include "base/bounds.h"
#include "base/clock.h"
#include "base/order.h"
#include "base/xalloc.h"
#include "frames/activity/frame_limiter.h"

#include <stdlib.h>
#include <string.h>

/* Usual frames are taken from so many stretches before the hitch, until they last that long. */
enum { USUAL_REACH = 200 };
#define USUAL_LENGTH (3 * SECOND)

#define FEW_SAMPLES (8 * MILLISECOND)

struct comparison {
    const struct activity_log *log;
    struct activity hitch, usual;
    int64_t longest_usual_frame;
};

static int64_t longest_frame_of(const struct stretch *stretch)
{
    int64_t longest = 0;
    int64_t begin = stretch->begin;
    for (size_t i = 0; i < stretch->sleep_count; i++) {
        const int64_t end = smaller(larger(stretch->sleeps[i].end, begin), stretch->end);
        longest = larger(longest, end - begin);
        begin = end;
    }
    return longest;
}

static void add_usual_frames(struct comparison *comparison, size_t at)
{
    for (size_t back = 1; back <= at && back <= USUAL_REACH && comparison->usual.length < USUAL_LENGTH; back++) {
        const struct stretch *stretch = comparison->log->stretches[at - back];
        if (stretch->frames == 0 || stretch->hitch)
            continue;
        activity_add(&comparison->usual, stretch);
        comparison->longest_usual_frame = larger(comparison->longest_usual_frame, longest_frame_of(stretch));
    }
}

static int64_t per_frame(const struct comparison *comparison, int64_t usual_time)
{
    return usual_time / larger(comparison->usual.frames, 1);
}

static int64_t excess_of(const struct comparison *comparison, uint32_t thread, enum activity_kind state)
{
    return activity_total(&comparison->hitch, thread, state) -
           per_frame(comparison, activity_total(&comparison->usual, thread, state));
}

/* Each node's time with its callees', for one thread and state. */
static struct tally inclusive_times(const struct activity_log *log, const struct activity *activity,
                                    struct tally_key state)
{
    struct tally sums = {0};
    for (size_t i = 0; i < activity->stacks.count; i++) {
        const struct tally_item *item = &activity->stacks.items[i];
        if (item->key.thread == state.thread && item->key.kind == state.kind)
            activity_add_to_callers(&sums, log, *item);
    }
    return sums;
}

/* The runtime's functions are named only where nothing else is on the stack. */
static bool can_be_named(const struct activity_log *log, uint32_t node)
{
    if (node == 0 || !activity_function_of(log, node)->is_runtime)
        return true;
    if (log->nodes[node].caller == 0) /* where a thread starts, or where stacks were cut short */
        return false;
    while (node != 0 && activity_function_of(log, node)->is_runtime)
        node = log->nodes[node].caller;
    return node == 0;
}

static uint32_t find_callee(const struct activity_log *log, const struct tally *times, const struct tally_item *caller)
{
    for (const struct tally_item *item = times->items; item < times->items + times->count; item++)
        if (item->key.stack != 0 && log->nodes[item->key.stack].caller == caller->key.stack &&
            2 * item->amount > caller->amount && activity_function_of(log, item->key.stack)->is_runtime)
            return item->key.stack;
    return 0;
}

/* Into a list that is largest first. */
static void keep_finding(struct finding *list, size_t count, struct finding finding)
{
    for (struct finding *kept = list; kept < list + count; kept++) {
        if (finding.excess > kept->excess) {
            const struct finding displaced = *kept;
            *kept = finding;
            finding = displaced;
        }
    }
}

static int callees_first(const void *a, const void *b)
{
    return COMPARE(((const struct tally_item *)b)->key.stack, ((const struct tally_item *)a)->key.stack);
}

/* From the innermost outwards, a function is a piece once it has `least` of excess that no piece under it has. */
static void find_pieces(const struct comparison *comparison, struct tally_key state, int64_t least,
                        struct finding *list, size_t count)
{
    const struct activity_log *log = comparison->log;
    struct tally times = inclusive_times(log, &comparison->hitch, state), claimed = {0};
    struct tally usual = inclusive_times(log, &comparison->usual, state);
    if (times.count > 0)
        qsort(times.items, times.count, sizeof *times.items, callees_first);
    for (size_t i = 0; i < times.count; i++) {
        const struct tally_item *item = &times.items[i];
        struct finding piece = {item->key, .time = item->amount,
                                .usual = per_frame(comparison, tally_get(&usual, item->key))};
        int64_t taken = tally_get(&claimed, item->key);
        piece.excess = piece.time - piece.usual - taken;
        if (piece.excess >= larger(least, 1) && can_be_named(log, item->key.stack)) {
            piece.callee = item->key.stack != 0 ? find_callee(log, &times, item) : 0;
            piece.is_stackless =
                item->key.stack == 0 && 2 * tally_get(&comparison->hitch.stacks, item->key) > piece.time;
            keep_finding(list, count, piece);
            taken += piece.excess;
        }
        tally_add(&claimed, (struct tally_key){state.thread, state.kind, log->nodes[item->key.stack].caller}, taken);
    }
    tally_free(&times);
    tally_free(&usual);
    tally_free(&claimed);
}

/* The innermost function with most of the thread's excess, in whichever of the states before `end` has most. */
static struct finding find_cause(const struct comparison *comparison, uint32_t thread, enum activity_kind end)
{
    struct tally_key state = {thread, ACTIVITY_RUNNING, 0};
    for (enum activity_kind kind = ACTIVITY_RUNNING; kind < end; kind++)
        if (excess_of(comparison, thread, kind) > excess_of(comparison, thread, state.kind))
            state.kind = kind;
    struct finding cause = {0};
    find_pieces(comparison, state, excess_of(comparison, thread, state.kind) / 5 * 3, &cause, 1);
    return cause;
}

static int64_t excess_on_processor(const struct comparison *comparison, uint32_t thread)
{
    return excess_of(comparison, thread, ACTIVITY_RUNNING) + excess_of(comparison, thread, ACTIVITY_KERNEL);
}

/* A thread that works through every frame has as much more work as the frame is longer, which explains nothing. */
static bool is_always_busy(const struct comparison *comparison, uint32_t thread)
{
    return activity_total(&comparison->usual, thread, ACTIVITY_BLOCKED) < comparison->usual.length / 10 &&
           activity_on_processor(&comparison->usual, thread) > 0;
}

static void find_meanwhile(const struct comparison *comparison, struct findings *findings)
{
    int64_t most = findings->cause.excess / 2;
    for (const struct thread_split *split = findings->splits + 1; split < findings->splits + MAX_SPLITS; split++) {
        const int64_t work = excess_on_processor(comparison, split->thread);
        const int64_t busy = work + excess_of(comparison, split->thread, ACTIVITY_RUNNABLE);
        if (busy > most && work > busy / 16 && !is_always_busy(comparison, split->thread)) {
            most = busy;
            findings->meanwhile = find_cause(comparison, split->thread, ACTIVITY_BLOCKED);
        }
    }
}

/* Less than this may be a stray sample, or the little work that falls between long waits for a processor. */
static int64_t least_cause(const struct comparison *comparison, int64_t runnable)
{
    const int64_t gain = comparison->hitch.length - per_frame(comparison, comparison->usual.length);
    return larger(smaller(larger(runnable, gain / 4), FEW_SAMPLES), runnable / 32);
}

/* On a busy machine more work brings more waiting for a processor with it, so the two are weighed together. */
static void find_verdict(const struct comparison *comparison, struct findings *findings)
{
    const uint32_t own = comparison->hitch.thread;
    const int64_t runnable = excess_of(comparison, own, ACTIVITY_RUNNABLE), work = excess_on_processor(comparison, own);
    const int64_t blocked = excess_of(comparison, own, ACTIVITY_BLOCKED);
    findings->cause = find_cause(comparison, own, blocked > work + runnable ? ACTIVITY_RUNNABLE : ACTIVITY_BLOCKED);
    if (runnable > (bounded(work) + bounded(blocked)) / 4)
        findings->runnable = activity_total(&comparison->hitch, own, ACTIVITY_RUNNABLE);
    if (findings->cause.excess < least_cause(comparison, runnable))
        findings->cause = (struct finding){0};
    if (findings->cause.where.kind == ACTIVITY_BLOCKED)
        find_meanwhile(comparison, findings);
    if (findings->cause.where.kind == ACTIVITY_KERNEL && findings->cause.is_stackless &&
        excess_of(comparison, own, ACTIVITY_RUNNING) >= FEW_SAMPLES)
        findings->around = find_cause(comparison, own, ACTIVITY_KERNEL);
}

static int64_t weight_of(const struct comparison *comparison, uint32_t thread)
{
    return thread == 0                          ? 0
           : thread == comparison->hitch.thread ? INT64_MAX
                                                : activity_on_processor(&comparison->hitch, thread);
}

static void find_splits(const struct comparison *comparison, struct thread_split *splits)
{
    for (uint32_t candidate = 1; candidate < comparison->log->thread_count; candidate++) {
        uint32_t thread = candidate;
        for (size_t i = 0; i < MAX_SPLITS && weight_of(comparison, thread) >= MILLISECOND / 10; i++) {
            const uint32_t displaced = splits[i].thread;
            if (weight_of(comparison, thread) > weight_of(comparison, displaced)) {
                splits[i].thread = thread;
                thread = displaced;
            }
        }
    }
    for (struct thread_split *split = splits; split < splits + MAX_SPLITS; split++)
        for (enum activity_kind state = 0; state < ACTIVITY_STATE_COUNT; state++)
            split->times[state] = activity_total(&comparison->hitch, split->thread, state);
}

/* Other threads are blocked whenever they have no work, so only their work is of interest. */
static void find_all_pieces(const struct comparison *comparison, struct findings *findings)
{
    const struct tally_key own = {comparison->hitch.thread, ACTIVITY_RUNNABLE, 0};
    const int64_t least = (comparison->hitch.length - bounded(excess_of(comparison, own.thread, own.kind))) / 12;
    for (const struct thread_split *split = findings->splits; split < findings->splits + MAX_SPLITS; split++)
        for (enum activity_kind state = 0; state < ACTIVITY_RUNNABLE; state++)
            if (split->times[state] >= least && (state != ACTIVITY_BLOCKED || split->thread == own.thread))
                find_pieces(comparison, (struct tally_key){split->thread, state, 0}, least, findings->pieces,
                            MAX_PIECES);
}

static struct findings *work_out(const struct activity_log *log, size_t at)
{
    const struct stretch *stretch = activity_log_at(log, at);
    struct comparison comparison = {.log = log};
    activity_add(&comparison.hitch, stretch);
    add_usual_frames(&comparison, at);
    activity_finish(&comparison.hitch);
    activity_finish(&comparison.usual);

    struct findings *findings = xalloc(1, sizeof *findings);
    findings->has_usual = comparison.usual.frames > 0;
    find_splits(&comparison, findings->splits);
    frame_limiter_leave_out(log, &comparison.hitch, &comparison.usual, comparison.longest_usual_frame);
    find_verdict(&comparison, findings);
    find_all_pieces(&comparison, findings);
    for (size_t i = 0, count = 0; i < stretch->item_count && count < MAX_ALLOCATORS; i++)
        if (stretch->items[i].key.kind == ACTIVITY_ALLOCATED)
            findings->allocators[count++] = stretch->items[i];
    activity_free(&comparison.hitch);
    activity_free(&comparison.usual);
    return findings;
}

const struct findings *findings_of(const struct activity_log *log, const struct frame_stats *frame)
{
    const size_t at = log ? activity_log_until(log, frame_begin(frame)) : 0;
    struct stretch *stretch = log ? activity_log_at(log, at) : NULL;
    if (!stretch || !stretch->hitch || stretch->thread == 0 || stretch->begin != frame_begin(frame))
        return NULL;
    if (!stretch->findings)
        stretch->findings = work_out(log, at);
    return stretch->findings;
}
