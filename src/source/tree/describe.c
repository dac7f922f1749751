/* What a tree's snapshot holds beside its rows: its state, its warnings, and the tables of its members. */
#include "base/xalloc.h"
#include "snapshot/gap.h"
#include "snapshot/process_table.h"
#include "snapshot/row_values.h"
#include "source/tree/process_tree.h"

#include <stdlib.h>
#include <string.h>

/* The rest of the snapshot's room is for the tree's own warnings, and for those about symbols. */
enum { MOST_MEMBER_WARNINGS = 8, MOST_LEAKS = 8 };

static const char *keep(struct snapshot *sum, const char *text)
{
    return snapshot_text(sum, text, strlen(text));
}

static void add_loss(struct snapshot *sum, const struct loss *loss)
{
    size_t at = 0;
    while (at < sum->loss_count && strcmp(sum->losses[at].name, loss->name) != 0)
        at++;
    if (at == SNAPSHOT_MAX_LOSSES)
        return;
    if (at == sum->loss_count)
        sum->losses[sum->loss_count++] = (struct loss){.name = keep(sum, loss->name)};
    sum->losses[at].count = large_sum(sum->losses[at].count, loss->count);
}

static void add_troubles(struct snapshot *sum, const struct snapshot *from)
{
    sum->gaps |= from->gaps;
    for (size_t i = 0; i < from->loss_count; i++)
        add_loss(sum, &from->losses[i]);
    for (size_t i = 0; i < from->warning_count && sum->warning_count < MOST_MEMBER_WARNINGS; i++)
        if (!snapshot_has_warning(sum, from->warnings[i]))
            snapshot_warn(sum, "%s", from->warnings[i]);
}

static void add_tracked(struct snapshot *sum, const struct snapshot *from)
{
    if (sum->frames == UNAVAILABLE) {
        sum->frames = 0;
        sum->allocator = keep(sum, from->allocator);
        sum->stacks_tag = keep(sum, from->stacks_tag);
        sum->has_allocations = sum->has_resident = true;
    }
    sum->has_allocations &= from->has_allocations;
    sum->has_resident &= from->has_resident;
    sum->resident_error = bounded(sum->resident_error + from->resident_error);
    add_troubles(sum, from);
}

/* Some of the members, for a warning. */
struct selection {
    size_t count;
    const struct tree_member *first;
};

static void select_member(struct selection *selection, const struct tree_member *member)
{
    if (selection->count++ == 0)
        selection->first = member;
}

static void warn_of(struct snapshot *sum, const struct selection *selection, enum gap_id gap, const char *fault)
{
    if (selection->count == 0)
        return;
    const struct text others =
        selection->count > 1 ? text_format(" and %zu more", selection->count - 1) : (struct text){0};
    gap_note(sum, gap);
    snapshot_warn(sum, "process %d (%.24s)%s %s %s; %s", selection->first->pid, selection->first->title, others.text,
                  selection->count > 1 ? "are" : "is", fault, gap_cause(gap)->remedy);
}

static void add_members(const struct process_tree *tree, struct snapshot *sum)
{
    struct selection untracked = {0}, forbidden = {0};
    for (size_t i = 0; i < tree->count; i++) {
        const struct tree_member *member = tree->members[i];
        const int64_t measured = member->membership.measured;
        if (member->is_copy)
            continue;
        if (member->is_forbidden)
            select_member(&forbidden, member);
        else if (tree_member_is_tracked(member))
            add_tracked(sum, &member->snapshot);
        else if (member->has_figures && !member->shares_heap)
            select_member(&untracked, member);
        if (member->has_figures && measured != 0) {
            const int64_t time = smaller(measured + tree->to_wall, sum->time);
            sum->measured = sum->measured == UNAVAILABLE ? time : smaller(sum->measured, time);
        }
    }
    warn_of(sum, &forbidden, GAP_FORBIDDEN_MEMBER, "left out, as you may not look into it");
    warn_of(sum, &untracked, GAP_UNTRACKED_MEMBER, "not tracked, so some of the heap is in no tag");
}

static const struct tree_member *copy_of(const struct process_tree *tree, const struct tree_member *member)
{
    for (size_t i = 0; i < tree->count; i++)
        if (tree->members[i]->is_copy && tree->members[i]->has_figures && tree->members[i]->parent_pid == member->pid)
            return tree->members[i];
    return NULL;
}

static void set_pss(struct table_row *row, size_t column, const struct tree_member *member,
                    const struct tree_member *copy)
{
    const struct row *total =
        member->has_figures ? snapshot_builtin(&member->snapshot, GROUP_PLATFORM, BUILTIN_TOTAL) : NULL;
    const int64_t lent = copy ? tree_member_bytes(copy, GROUP_PLATFORM, BUILTIN_TOTAL) : 0;
    const bool estimate = copy || (total && total->estimate);
    (estimate ? table_estimate : table_set)(row, column, (double)(total ? value_add(total->bytes, lent) : UNAVAILABLE));
}

static void list_members(const struct process_tree *tree, struct snapshot *sum)
{
    enum { PID, PARENT, USER, TRACKED, RSS, PSS, PRIVATE, HEAP, TREND };
    static const struct table_column columns[] = {
        [PID] = {"pid", "PID", TABLE_TEXT, .importance = 4},
        [PARENT] = {"ppid", "PARENT", TABLE_TEXT, .importance = 1},
        [USER] = {"user", "USER", TABLE_TEXT, .importance = 3},
        [TRACKED] = {"tracked", "TRACKED", .type = TABLE_TEXT},
        [RSS] = {"rss", "RSS", TABLE_BYTES, .importance = 2},
        [PSS] = {"pss", "PSS", TABLE_BYTES, .importance = 8, .sums = true},
        [PRIVATE] = {"private", "PRIVATE", TABLE_BYTES, .importance = 5, .sums = true},
        [HEAP] = {"heap", "HEAP", TABLE_BYTES, .importance = 6},
        [TREND] = {"trend", "TREND", TABLE_BYTE_RATE, .importance = 7, .sums = true},
    };
    struct table *table =
        TABLE_ADD(&sum->tables, .name = PROCESS_TABLE, .title = "Processes", .row_title = "TITLE",
                  .description = "PSS divides each shared page among its users", TABLE_COLUMNS(columns),
                  .order = TABLE_LARGEST_FIRST, .window = {.scope = "process"});
    if (tree->deaths > 0)
        table_say(table, "Crashed or killed so far: %zu, most recently %s.", tree->deaths, tree->last_death.text);
    for (size_t i = 0; i < tree->count; i++) {
        const struct tree_member *member = tree->members[i];
        if (member->is_copy)
            continue;
        const struct tree_member *copy = copy_of(tree, member);
        const bool is_tracked = tree_member_is_tracked(member), knows_private = member->membership.measured && !copy;
        const char *pid = table_format(table, "%d", member->pid);
        struct table_row *row = TABLE_ADD_ROW(table, .name = table_format(table, "%u", member->number),
                                              .label = *member->title ? member->title : pid, .link = pid);
        table_set_text(row, PID, pid);
        table_set_text(row, PARENT, table_format(table, "%d", member->parent_pid));
        table_set_text(row, USER, member->user);
        table_set_text(row, TRACKED, is_tracked || member->shares_heap ? "yes" : "no");
        table_set_int(row, RSS, member->membership.rss);
        set_pss(row, PSS, member, copy);
        table_set_int(row, PRIVATE, knows_private ? member->membership.pss.private_bytes : UNAVAILABLE);
        table_set_int(row, HEAP, is_tracked ? member->membership.heap : UNAVAILABLE);
        table_set(row, TREND, tree_member_trend(member, sum->time));
    }
}

struct found_leak {
    const struct tree_member *member;
    struct growth growth;
    const char *row; /* of Default */
    struct frame frame;
    size_t others; /* members in which the same grows more slowly */
};

static struct found_leak name_leak(const struct tree_member *member, const struct member_leak *leak,
                                   struct source *namer)
{
    struct found_leak found = {.member = member,
                               .growth = leak->growth,
                               .row = builtin_row_name(leak->total),
                               .frame = {.function = "", .module = ""}};
    if (!leak->usage)
        return found;
    const struct site_usage usage = {.site = code_map_site(&member->code, leak->usage->site),
                                     .stack = code_map_stack(&member->code, leak->usage->stack)};
    found.row = member->snapshot.groups[GROUP_DEFAULT].rows[leak->usage->row].name;
    source_charged_frame(namer, &usage, &found.frame);
    return found;
}

static int fastest_first(const void *first, const void *second)
{
    const double a = ((const struct found_leak *)first)->growth.bytes_per_second;
    const double b = ((const struct found_leak *)second)->growth.bytes_per_second;
    return (a < b) - (a > b);
}

/* Workers run the same code, so one leak is often in all of them. Returns how many are left. */
static size_t merge_leaks(struct found_leak *leaks, size_t count)
{
    size_t kept = 0;
    qsort(leaks, count, sizeof *leaks, fastest_first);
    for (const struct found_leak *leak = leaks; leak < leaks + count; leak++) {
        struct found_leak *same = leaks;
        while (same < leaks + kept &&
               (strcmp(same->row, leak->row) != 0 || strcmp(same->frame.function, leak->frame.function) != 0))
            same++;
        if (same < leaks + kept)
            same->others++;
        else if (kept < MOST_LEAKS)
            leaks[kept++] = *leak;
    }
    return kept;
}

static void list_leaks(const struct found_leak *leaks, size_t count, struct snapshot *sum)
{
    enum { PID, TITLE, OTHERS, TAG, MODULE, RATE, DURATION };
    static const struct table_column columns[] = {
        [PID] = {"pid", "PID", TABLE_TEXT, .importance = 5},
        [TITLE] = {"title", "TITLE", TABLE_TEXT, .importance = 3},
        [OTHERS] = {"others", "OTHERS", TABLE_COUNT, .importance = 2},
        [TAG] = {"tag", "TAG", TABLE_TEXT, .importance = 1},
        [MODULE] = {"module", "LIBRARY", .type = TABLE_TEXT},
        [RATE] = {"rate", "RATE", TABLE_BYTE_RATE, .importance = 6},
        [DURATION] = {"duration", "FOR", TABLE_TIME, .importance = 4},
    };
    struct table *table = TABLE_ADD(&sum->tables, .name = GROWTH_TABLE, .title = "Growth", .row_title = "WHAT GROWS",
                                    TABLE_COLUMNS(columns), .window = {.scope = "process"});
    for (const struct found_leak *leak = leaks; leak < leaks + count; leak++) {
        const char *pid = table_format(table, "%d", leak->member->pid);
        struct table_row *row = TABLE_ADD_ROW(table, .name = table_format(table, "%zu", table->row_count + 1),
                                              .label = *leak->frame.function ? leak->frame.function : leak->row,
                                              .link = pid, .severity = TABLE_WARNING);
        table_set_text(row, PID, pid);
        table_set_text(row, TITLE, leak->member->title);
        if (leak->others > 0)
            table_set(row, OTHERS, (double)leak->others);
        table_set_text(row, TAG, leak->row);
        table_set_text(row, MODULE, leak->frame.module);
        table_set(row, RATE, leak->growth.bytes_per_second);
        table_set_int(row, DURATION, leak->growth.duration);
    }
}

static void add_growth(const struct process_tree *tree, struct source *namer, struct snapshot *sum)
{
    struct found_leak *leaks = xalloc(tree->count + 1, sizeof *leaks);
    size_t count = 0;
    for (size_t i = 0; i < tree->count; i++) {
        const struct tree_member *member = tree->members[i];
        struct member_leak leak;
        if (member->has_figures && member_growth_find(&member->growth, &member->snapshot, &leak))
            leaks[count++] = name_leak(member, &leak, namer);
    }
    if (count > 0)
        list_leaks(leaks, merge_leaks(leaks, count), sum);
    free(leaks);
}

static void follow_lead(const struct process_tree *tree, const struct snapshot *lead, struct snapshot *sum)
{
    for (size_t i = 0; i < lead->tables.count; i++)
        tables_add_copy(&sum->tables, lead->tables.items[i]);
    if (lead->frames != UNAVAILABLE)
        sum->frames = lead->frames;
    if (!tree->has_ended)
        return;
    sum->state = lead->state;
    sum->stopped = lead->stopped;
    sum->oom_killed = lead->oom_killed;
}

void process_tree_describe(const struct process_tree *tree, struct source *namer, struct snapshot *sum)
{
    const struct tree_member *lead = process_tree_lead(tree);
    sum->pid = tree->pid;
    sum->program = keep(sum, tree->program);
    sum->started = tree->started;
    sum->state = tree->has_ended ? PROCESS_EXITED : PROCESS_LIVE;
    sum->staleness_applied = sum->peaks_sampled = true;
    if (*tree->last_oom_kill.text)
        snapshot_warn(sum, "the OOM killer ended process %s", tree->last_oom_kill.text);
    add_members(tree, sum);
    if (lead && lead->has_figures)
        follow_lead(tree, &lead->snapshot, sum);
    add_growth(tree, namer, sum);
    list_members(tree, sum);
}
