#include "source/tree/process_tree.h"

#include "base/open_files.h"
#include "base/text_sanitize.h"
#include "base/xalloc.h"
#include "snapshot/row_values.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Reading and measuring each take one part in so many of a processor. */
enum { READING_SHARE = 100, MEASURING_SHARE = 125 };

/* A small tree is measured sooner while more than a part of its memory is in doubt. */
enum { HURRIED_SHARE = 20, SMALL_TREE = 32, TOLERATED_PART = 10 };
#define SHORTEST_REST (50 * MILLISECOND)

/* For the histories of the members that are new at one reading. */
#define PAST_TIME_LIMIT (500 * MILLISECOND)

/* Less doubt than this makes no value an estimate. */
enum { NEGLIGIBLE = 128 << 10 };

static int64_t cpu_time(void)
{
    return clock_read(CLOCK_THREAD_CPUTIME_ID);
}

static bool has_rested(const struct pace *pace, int64_t share)
{
    return clock_now() - pace->began >= larger(share * pace->cost, SHORTEST_REST);
}

bool process_tree_has_rested(const struct process_tree *tree)
{
    return has_rested(&tree->reading, READING_SHARE);
}

struct process_tree *process_tree_new(const struct descendants *descendants, int32_t pid)
{
    struct process_tree *tree = xalloc(1, sizeof *tree);
    tree->pid = pid;
    tree->to_wall = clock_wall() - clock_now();
    tree->descendants = *descendants;
    merge_begin(&tree->departed);
    open_files_raise_limit(); /* each tracked member takes a descriptor */
    return tree;
}

void process_tree_free(struct process_tree *tree)
{
    for (size_t i = 0; i < tree->count; i++)
        tree_member_close(tree->members[i]);
    mem_free((void *)tree->members);
    descendants_free(&tree->descendants);
    merged_code_free(&tree->code);
    merge_free(&tree->present);
    merge_free(&tree->departed);
    snapshot_free(&tree->previous);
    snapshot_free(&tree->peak);
    snapshot_free(&tree->spare.counted);
    rss_reading_free(&tree->cgroup);
    free(tree);
}

static uint32_t lowest_free_number(const struct process_tree *tree)
{
    bool *taken = xalloc(tree->count + 2, sizeof *taken);
    for (size_t i = 0; i < tree->count; i++)
        if (tree->members[i]->number <= tree->count)
            taken[tree->members[i]->number] = true;
    uint32_t number = 1;
    while (taken[number])
        number++;
    free(taken);
    return number;
}

static void add_member(struct process_tree *tree, struct tree_member *member)
{
    member->number = lowest_free_number(tree);
    /* NOLINTNEXTLINE(bugprone-sizeof-expression): the items are pointers */
    XRESERVE(tree->members, tree->capacity, tree->count + 1);
    size_t at = tree->count++;
    for (; at > 0 && tree->members[at - 1]->start_ticks > member->start_ticks; at--)
        tree->members[at] = tree->members[at - 1];
    tree->members[at] = member;
}

void process_tree_look(struct process_tree *tree, bool at_once)
{
    struct descendants *descendants = &tree->descendants;
    if (at_once)
        descendants->rest_ends = 0;
    if (tree->has_ended)
        return;
    descendants_look(descendants, descendants->stranger);
    for (size_t i = 0; i < descendants->all.count; i++) {
        struct process *process = &descendants->all.items[i];
        if (process->kinship != KINSHIP_DESCENDANT || process->is_member)
            continue;
        struct tree_member *member = tree_member_open(process->pid);
        process->is_member = member != NULL;
        if (member)
            add_member(tree, member);
    }
}

/* The last members stay, as the tree's last moment. */
static bool is_present(const struct process_tree *tree, const struct tree_member *member)
{
    return !member->has_ended || tree->has_ended;
}

/* What the member's parent and its older siblings have counted of the parent's accounts. Without a parent in the tree,
 * the oldest sibling keeps that list. */
static struct holdings *family_holdings(const struct process_tree *tree, size_t index)
{
    const int64_t parent = tree->members[index]->membership.parent;
    for (size_t i = 0; parent != 0 && i < index; i++)
        if (tree->members[i]->membership.image == parent && is_present(tree, tree->members[i]))
            return &tree->members[i]->counted;
    for (size_t i = 0; parent != 0 && i <= index; i++)
        if (tree->members[i]->membership.parent == parent)
            return &tree->members[i]->counted_by_orphans;
    return NULL;
}

static void raise_holdings(struct holdings *highest, const struct holdings *holdings)
{
    if (highest->count < holdings->count)
        holdings_resize(highest, holdings->count);
    for (size_t id = 0; id < holdings->count; id++) {
        highest->items[id].bytes = larger(highest->items[id].bytes, holdings->items[id].bytes);
        highest->items[id].blocks = larger(highest->items[id].blocks, holdings->items[id].blocks);
    }
}

static int64_t shared_part(const struct tree_member *member)
{
    return bounded(
        value_subtract(tree_member_bytes(member, GROUP_PLATFORM, BUILTIN_TOTAL), member->membership.pss.private_bytes));
}

/* Only a reading tells whose child a member is, so a new one is read twice. */
static void read_member(struct process_tree *tree, size_t index)
{
    struct tree_member *member = tree->members[index];
    struct membership *membership = &member->membership;
    const bool had_figures = member->has_figures;
    member->counted.count = member->counted_by_orphans.count = 0;
    membership->is_first = index == 0;
    membership->counted = family_holdings(tree, index);
    if (membership->is_due || membership->is_measuring || tree_member_has_run(member))
        tree_member_read(member, &tree->code, &tree->spare);

    struct holdings *family = family_holdings(tree, index);
    membership->counted = family;
    if (membership_would_leave_out(membership) != membership->left_out)
        tree_member_read(member, &tree->code, &tree->spare);
    membership->counted = NULL;
    if (had_figures != (member->has_figures && !member->has_ended))
        tree->moved_shares += shared_part(member);
    if (!is_present(tree, member))
        return;
    if (family)
        raise_holdings(family, &membership->inherited);
    raise_holdings(&member->counted, &membership->held);
}

static bool is_measurement_due(const struct process_tree *tree)
{
    const struct row *total = snapshot_builtin(&tree->present.sum, GROUP_PLATFORM, BUILTIN_TOTAL);
    const bool hurries = tree->count <= SMALL_TREE && total && total->error > total->bytes / TOLERATED_PART;
    return has_rested(&tree->measuring, hurries ? HURRIED_SHARE : MEASURING_SHARE);
}

/* The shares of a page add up only if all who map it are measured together. */
static void read_members(struct process_tree *tree, bool in_background)
{
    const bool measures = is_measurement_due(tree);
    const int64_t began = cpu_time();
    tree->reading.began = clock_now();
    for (size_t i = 0; i < tree->count; i++) {
        source_measure_in_background(tree->members[i]->source, in_background);
        tree->members[i]->membership.is_due |= measures;
        read_member(tree, i);
    }
    if (!measures) {
        tree->reading.cost = cpu_time() - began;
        return;
    }
    int64_t in_jobs = 0;
    for (size_t i = 0; i < tree->count; i++)
        in_jobs += tree->members[i]->membership.is_measuring ? tree->members[i]->membership.cost : 0;
    tree->measuring = (struct pace){.began = tree->reading.began, .cost = cpu_time() - began + in_jobs};
    tree->moved_shares = 0;
}

/* The largest heaps first, since a long leak makes one. */
static void read_pasts(struct process_tree *tree)
{
    for (const int64_t began = cpu_time(); cpu_time() - began < PAST_TIME_LIMIT;) {
        struct tree_member *largest = NULL;
        for (size_t i = 0; i < tree->count; i++) {
            struct tree_member *member = tree->members[i];
            if (!member->has_past && tree_member_is_tracked(member) &&
                (!largest || member->membership.heap > largest->membership.heap))
                largest = member;
        }
        if (!largest)
            return;
        tree_member_read_past(largest, &tree->spare);
        largest->has_past = true;
    }
}

static bool any_runs(const struct process_tree *tree)
{
    for (size_t i = 0; i < tree->count; i++)
        if (!tree->members[i]->has_ended)
            return true;
    return false;
}

/* A page of a file that a member has touched or let go since it was measured may or may not be new to the tree. A
 * scan's copy has no tracker to tell whose its pages are. */
static int64_t doubt_of_shares(const struct process_tree *tree)
{
    int64_t doubt = tree->moved_shares;
    for (size_t i = 0; i < tree->count; i++) {
        const struct tree_member *member = tree->members[i];
        const int64_t files = value_subtract(member->membership.rss, member->membership.anonymous);
        const int64_t change = value_subtract(files, member->measured_file_rss);
        if (member->has_figures && change != UNAVAILABLE)
            doubt += llabs(change);
        if (!member->has_figures || member->membership.is_measuring || member->is_copy)
            doubt += member->has_figures ? shared_part(member) : bounded(member->membership.rss);
    }
    return doubt < NEGLIGIBLE ? 0 : doubt;
}

static void add_up(struct process_tree *tree)
{
    struct merge *merge = &tree->present;
    const struct snapshot older = tree->previous;
    tree->previous = merge->sum;
    merge->sum = older;
    merge_begin(merge);
    for (size_t i = 0; i < tree->count; i++) {
        const struct tree_member *member = tree->members[i];
        if (!member->has_figures)
            continue;
        merge_add(merge, &member->snapshot, &member->code, is_present(tree, member) ? MERGE_ALL : MERGE_ENDED);
        if (is_present(tree, member) && member->shares_heap)
            merge_add_shared_heap(merge, &member->snapshot);
        merge->unseen_growth += tree_member_unseen_growth(member);
    }
    merge_add(merge, &tree->departed.sum, NULL, MERGE_HISTORY);
}

static void note_death(struct process_tree *tree, const struct tree_member *member)
{
    const bool is_oom_kill = member->snapshot.oom_killed;
    tree->deaths++;
    tree->last_death = text_format("%d (%s)%s", member->pid, member->title, is_oom_kill ? ", by the OOM killer" : "");
    if (is_oom_kill)
        tree->last_oom_kill = text_format("%d (%s)", member->pid, text_within(member->title, 38).text);
}

static void drop_member(struct process_tree *tree, struct tree_member *member)
{
    struct process *process = descendants_find(&tree->descendants, member->pid);
    if (process)
        process->is_member = false;
    if (tree_member_is_tracked(member))
        merge_add(&tree->departed, &member->snapshot, &member->code, MERGE_HISTORY);
    if (member->snapshot.state == PROCESS_DEAD && !member->is_copy)
        note_death(tree, member);
    tree->measuring.cost = bounded(tree->measuring.cost - member->membership.cost);
    tree_member_close(member);
}

static void drop_ended(struct process_tree *tree)
{
    size_t kept = 0;
    for (size_t i = 0; i < tree->count; i++) {
        if (tree->members[i]->has_ended)
            drop_member(tree, tree->members[i]);
        else
            tree->members[kept++] = tree->members[i];
    }
    tree->count = kept;
}

static void note_program(struct process_tree *tree)
{
    for (size_t i = 0; i < tree->count; i++) {
        const struct tree_member *member = tree->members[i];
        if (member->has_figures && (member->pid == tree->pid || !*tree->program))
            snprintf(tree->program, sizeof tree->program, "%s", member->snapshot.program);
    }
}

static void keep_peak(struct process_tree *tree)
{
    const struct snapshot *sum = &tree->present.sum;
    if (snapshot_builtin_bytes(sum, GROUP_DEFAULT, BUILTIN_HEAP) >
        snapshot_builtin_bytes(&tree->peak, GROUP_DEFAULT, BUILTIN_HEAP))
        snapshot_copy(&tree->peak, sum);
}

void process_tree_read(struct process_tree *tree, struct source *namer)
{
    if (tree->has_ended)
        return;
    process_tree_look(tree, false);
    read_members(tree, namer->in_background);
    while (!tree->has_ended && !any_runs(tree)) { /* the last may have left a daemon */
        process_tree_look(tree, true);
        tree->has_ended = !any_runs(tree);
        read_members(tree, namer->in_background);
    }
    read_pasts(tree);

    const int64_t time = larger(clock_now() + tree->to_wall, tree->present.sum.time + 1);
    for (size_t i = 0; i < tree->count; i++)
        tree_member_watch(tree->members[i], time);
    note_program(tree);
    add_up(tree);
    if (!tree->has_ended) {
        drop_ended(tree);
        tree_cgroup_read(&tree->cgroup, tree->members[0]->pid, &tree->present.sum);
    }
    tree->present.sum.time = time;
    process_tree_describe(tree, namer, &tree->present.sum);
    const int64_t doubt = tree->has_ended ? 0 : doubt_of_shares(tree);
    tree_cgroup_put(&tree->cgroup, &tree->present.sum, doubt);
    merge_finish(&tree->present, &tree->previous, doubt);
    keep_peak(tree);
}

struct tree_member *process_tree_lead(const struct process_tree *tree)
{
    struct tree_member *lead = tree->count > 0 ? tree->members[0] : NULL;
    for (size_t i = 0; i < tree->count; i++) {
        if (tree->members[i]->snapshot.tables.count > 0)
            return tree->members[i];
        if (tree->members[i]->pid == tree->pid)
            lead = tree->members[i];
    }
    return lead;
}
