#include "source/tree/tree_source.h"

#include "assets/demand.h"
#include "base/xalloc.h"
#include "source/live/liveness.h"
#include "source/tree/process_tree.h"

#include <stdlib.h>

struct tree_source {
    struct source source;
    struct process_tree *tree;
    bool is_duplicate;
};

static const struct source_ops tree_ops;

static struct process_tree *tree_of(const struct source *source)
{
    return ((const struct tree_source *)source)->tree;
}

static struct source *share(struct process_tree *tree, bool is_duplicate)
{
    struct tree_source *self = xalloc(1, sizeof *self);
    *self = (struct tree_source){.source.ops = &tree_ops, .tree = tree, .is_duplicate = is_duplicate};
    tree->users++;
    return &self->source;
}

/* The tree began with its oldest member. */
static struct source *open_tree(const struct descendants *descendants, int32_t pid)
{
    struct process_tree *tree = process_tree_new(descendants, pid);
    process_tree_look(tree, true);
    const struct stack_table *oldest = tree->count > 0 ? source_code(tree->members[0]->source) : NULL;
    tree->started = oldest            ? oldest->started
                    : tree->count > 0 ? liveness_wall_time(tree->members[0]->start_ticks)
                                      : clock_wall();
    merged_code_begin(&tree->code, tree->started);
    return source_opened(share(tree, false));
}

struct source *tree_source_open(int32_t pid, struct error *error)
{
    struct descendants descendants;
    char proc[LIVENESS_PROC_SIZE];
    uint64_t start_ticks;
    if (!liveness_find_thread(pid, proc, &start_ticks))
        return source_open_pid(pid, error);
    descendants_begin_at(&descendants, pid);
    struct source *source = open_tree(&descendants, pid);
    for (size_t i = 0; i < tree_of(source)->count; i++)
        if (!tree_of(source)->members[i]->is_forbidden)
            return source;
    source_close(source);
    return source_open_pid(pid, error); /* which says why it cannot be read */
}

struct source *tree_source_of_run(const struct descendants *descendants, int32_t program)
{
    struct descendants copy;
    descendants_copy(&copy, descendants);
    return open_tree(&copy, program);
}

static struct source *duplicate(const struct source *source, struct error *error)
{
    (void)error;
    return share(tree_of(source), true);
}

static void close_source(struct source *source)
{
    if (--tree_of(source)->users == 0)
        process_tree_free(tree_of(source));
    free(source);
}

/* A console asks more often than a large tree can afford, and then gets the last snapshot again, under its own time. A
 * capture has a duplicate, and its interval is the user's choice. */
static bool read_now(struct source *source, struct raw_snapshot *raw, struct error *error)
{
    (void)error;
    struct process_tree *tree = tree_of(source);
    const bool is_paced = source->in_background && !((struct tree_source *)source)->is_duplicate;
    if (!is_paced || process_tree_has_rested(tree))
        process_tree_read(tree, source);
    snapshot_copy(&raw->counted, &tree->present.sum);
    return true;
}

static enum read_result read_peak(struct source *source, struct raw_snapshot *raw, struct error *error)
{
    struct process_tree *tree = tree_of(source);
    if (tree->present.sum.time == 0)
        read_now(source, raw, error);
    if (tree->peak.time == 0)
        return READ_END;
    snapshot_copy(&raw->counted, &tree->peak);
    merge_give_peaks(&tree->present, &raw->counted);
    source_give_peak_the_end(&raw->counted, &tree->present.sum);
    raw->counted.is_peak = true;
    return READ_OK;
}

static bool has_live_member(const struct process_tree *tree)
{
    for (size_t i = 0; i < tree->count; i++)
        if (source_is_live(tree->members[i]->source))
            return true;
    return false;
}

/* Only a reading can tell that the tree has ended. */
static bool is_live(struct source *source)
{
    struct process_tree *tree = tree_of(source);
    if (!tree->has_ended && !has_live_member(tree))
        process_tree_read(tree, source);
    return !tree->has_ended;
}

static struct source *lead_of(const struct source *source)
{
    const struct tree_member *lead = process_tree_lead(tree_of(source));
    return lead ? lead->source : NULL;
}

static bool control_member(struct source *member, const struct control *control, struct error *error)
{
    return source_process(member)->control(source_current(member), control, error);
}

/* What concerns memory goes to every member, and succeeds if any takes it. Forked children inherit it. */
static bool write_control(struct source *source, const struct control *control, struct error *error)
{
    struct process_tree *tree = tree_of(source);
    if (!is_live(source))
        return error_set(error, "the tree of process %d has ended, and this needs one that runs", tree->pid);
    if (control->kind != CONTROL_TAG_SET && control->kind != CONTROL_STACKS) {
        process_tree_lead(tree)->cpu_time = UNAVAILABLE;
        return control_member(lead_of(source), control, error);
    }
    bool done = false;
    for (size_t i = tree->count; i-- > 0;) {
        done |= control_member(tree->members[i]->source, control, error);
        tree->members[i]->cpu_time = UNAVAILABLE;
    }
    tree->reading = (struct pace){0};
    return done;
}

/* New libraries come mostly with new members. */
static int32_t read_code(struct source *source)
{
    struct process_tree *tree = tree_of(source);
    process_tree_look(tree, false);
    for (size_t i = 0; i < tree->count; i++) {
        struct tree_member *member = tree->members[i];
        const struct process_ops *process = source_process(member->source);
        if (member->has_figures || member->code.started != 0 || !process->read_code)
            continue;
        process->read_code(source_current(member->source));
        code_map_update(&member->code, &tree->code, source_code(member->source));
    }
    return tree->has_ended ? 0 : tree->pid;
}

static const struct stack_table *code(const struct source *source)
{
    return &tree_of(source)->code.builder.code;
}

static const struct mark *marks(const struct source *source, size_t *count)
{
    return lead_of(source) ? source_marks(lead_of(source), count) : NULL;
}

static const struct demand_list *demands(struct source *source)
{
    static const struct demand_list none;
    struct source *lead = lead_of(source) ? source_current(lead_of(source)) : NULL;
    return lead && lead->ops->demands ? lead->ops->demands(lead) : &none;
}

static const struct timing *timing(const struct source *source)
{
    return source_timing(lead_of(source));
}

static void take_spans(struct source *source, struct span_list *list)
{
    if (lead_of(source))
        source_take_spans(lead_of(source), list);
}

static void drain(struct source *source)
{
    if (lead_of(source))
        source_drain(lead_of(source));
}

static const struct process_ops process_ops = {
    .is_live = is_live, .control = write_control, .read_code = read_code, .drain = drain};

static const struct source_ops tree_ops = {
    .noun = "a tree of processes",
    .duplicate = duplicate,
    .close = close_source,
    .read_now = read_now,
    .read_peak = read_peak,
    .marks = marks,
    .process = &process_ops,
    .code = code,
    .demands = demands,
    .timing = timing,
    .take_spans = take_spans,
};
