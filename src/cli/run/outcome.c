#include "base/mem.h"
#include "cli/message.h"
#include "cli/run/owners.h"
#include "cli/run/run.h"
#include "cli/subcommand.h"
#include "snapshot/cgroup_rows.h"
#include "snapshot/format.h"
#include "snapshot/row_values.h"

#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

enum { LARGEST_ROWS = 5, NAMED_PROCESSES = 3, NOTABLE_HEAP = 1 << 20 };

#define SEGMENT_GONE "its segment is gone, as only the newest are kept"

/* Keeps `largest` in order, with the smallest falling off its end. */
static void rank(const struct row *largest[LARGEST_ROWS], const struct row *row)
{
    for (size_t i = 0; row && i < LARGEST_ROWS; i++) {
        const struct row *held = largest[i];
        if (!held || row->resident > held->resident) {
            largest[i] = row;
            row = held;
        }
    }
}

/* A parent comes before its children, so each row still has its children's bytes when its turn comes. */
static void keep_own_bytes(struct group *group)
{
    for (const struct row *row = group->rows; row < group->rows + group->count; row++) {
        if (row->kind != ROW_TAG || row->parent == NO_PARENT)
            continue;
        struct row *parent = &group->rows[row->parent];
        parent->bytes -= row->bytes;
        parent->resident = value_subtract(parent->resident, row->resident);
    }
}

/* A row counts as resident in full unless it is clearly known not to be. */
static void settle_resident(struct group *group, const struct snapshot *snapshot, int64_t peak_rss)
{
    const int64_t filled = resident_filled_since(snapshot, peak_rss);
    for (struct row *row = group->rows; row < group->rows + group->count; row++)
        if (!snapshot->has_resident || row->resident < 0 || !resident_falls_short(row->bytes, row->resident + filled))
            row->resident = row->bytes;
}

static void print_row(const struct row *row)
{
    fprintf(stderr, "%c%11s MiB  %s%s\n", row->estimate ? '~' : ' ', format_mib(row->bytes).text, row->name,
            row->resident < row->bytes ? text_format(" (%s resident)", format_mib(row->resident).text).text : "");
}

static void print_largest(struct snapshot *snapshot, enum group_id id, const char *kind, int64_t peak_rss)
{
    struct group *group = &snapshot->groups[id];
    const struct row *largest[LARGEST_ROWS] = {0};
    keep_own_bytes(group);
    settle_resident(group, snapshot, peak_rss);
    for (size_t i = 0; i < group->count; i++)
        if (group->rows[i].kind == ROW_TAG && group->rows[i].bytes > 0)
            rank(largest, &group->rows[i]);
    if (largest[0])
        message("its largest %s at the end:", kind);
    for (size_t i = 0; i < LARGEST_ROWS && largest[i]; i++)
        print_row(largest[i]);
}

/* The run tidies the folder as it ends, so that is done first. It will report a failure then. */
static bool outlasts_run(const struct catalog_entry *image)
{
    struct error ignored;
    catalog_tidy(CATALOG_DEFAULT_LIMITS, NULL, &ignored);
    return access(image->path, F_OK) == 0;
}

static void tell_of_cgroup(const struct catalog_entry *image)
{
    struct error ignored;
    struct snapshot snapshot = {0};
    struct source *source = image->oom_killed ? catalog_open(image, &ignored) : NULL;
    if (source && source_now_unnamed(source, &snapshot, &ignored) && *cgroup_rows_describe(&snapshot).text)
        message("%s", cgroup_rows_describe(&snapshot).text);
    snapshot_free(&snapshot);
    source_close(source);
}

static void tell_last_snapshot(const struct family *family, const struct member *member)
{
    struct error error;
    struct snapshot snapshot = {0};
    struct source *source = member_open(family, member, &error);
    if (source && source_now(source, &snapshot, &error)) {
        print_largest(&snapshot, GROUP_DEFAULT, "tags", family->highest_rss);
        print_largest(&snapshot, GROUP_FUNCTIONS, "functions", family->highest_rss);
        if (outlasts_run(&member->image))
            message("open it with 'llmtop %d'", member->image.pid);
        else
            message(SEGMENT_GONE);
    } else {
        message("%s", error.text);
    }
    snapshot_free(&snapshot);
    source_close(source);
}

static void tell_of_first(const struct run *run, const struct member *first, const struct log_file *hidden)
{
    const char *name = first && !first->image.replaced ? first->image.program : run->setup.words[0];
    const int pid = run->program.pid;
    if (run->program.running && first && member_is_live(first)) {
        message("%s (%d) still runs; attach again with 'llmtop %d'", name, pid, pid);
    } else if (run->program.running) {
        message("%s (%d) still runs", name, pid);
    } else if (!run->stopped && (hidden || WIFSIGNALED(run->program.wait_status))) {
        char end[64];
        program_describe_end(&run->program, end, sizeof end);
        message("%s (%d) %s%s", name, pid, WIFSIGNALED(run->program.wait_status) ? "was " : "", end);
        if (hidden)
            log_file_print_tail(hidden);
        if (first && first->listed && first->image.state == PROCESS_DEAD) {
            tell_of_cgroup(&first->image);
            tell_last_snapshot(&run->family, first);
        }
    }
}

static void tell_of_one_killed(const struct catalog_entry *image)
{
    const struct value_text heap = format_mib(image->heap);
    const char *by = image->oom_killed ? " by the OOM killer" : "";
    char pid[16];
    snprintf(pid, sizeof pid, "%d", image->pid);
    if (outlasts_run(image))
        message("%s (%s) was killed%s with a heap of %s MiB; open it with 'llmtop %s'", image->program, pid, by,
                heap.text, image->pid_is_ours ? pid : image->path);
    else
        message("%s (%d) was killed%s, last seen with a heap of %s MiB; " SEGMENT_GONE, image->program, image->pid, by,
                heap.text);
    tell_of_cgroup(image);
}

/* Pipelines leave many small processes killed by SIGPIPE, which must not hide a process that ran out of memory. */
static void tell_of_killed(const struct family *family)
{
    struct killed killed = family->lost;
    for (const struct member *member = family->members; member < family->members + family->count; member++)
        if (!member->first && member->image.state == PROCESS_DEAD)
            killed_add(&killed, &member->image);
    size_t named = 0;
    while (named < killed.count && named < COUNT_OF(killed.largest) &&
           (named == 0 || killed.largest[named].heap >= NOTABLE_HEAP || killed.largest[named].oom_killed))
        tell_of_one_killed(&killed.largest[named++]);
    if (killed.count > named)
        message("likewise %zu more, none larger; 'llmtop list' shows those that are kept", killed.count - named);
}

static void tell_of_survivors(const struct family *family)
{
    size_t found = 0;
    for (const struct member *member = family->members; member < family->members + family->count; member++) {
        const struct catalog_entry *image = &member->image;
        if (!member->first && member_is_live(member) && found++ < NAMED_PROCESSES)
            message("%s (%d) lives on; attach with 'llmtop %d'", image->program, image->pid, image->pid);
    }
    if (found > NAMED_PROCESSES)
        message("likewise %zu more; see 'llmtop list'", found - NAMED_PROCESSES);
}

/* A wrapper that only went on to an untracked program does not count. */
static bool anything_tracked(const struct family *family)
{
    for (size_t i = 0; i < family->count; i++)
        if (!family->members[i].image.replaced)
            return true;
    return family->exited + family->lost.count > 0;
}

static void tell_if_untracked(struct run *run, const struct member *first)
{
    const char *name = run->setup.words[0];
    const bool nothing = !anything_tracked(&run->family);
    const bool ended_by_itself = !run->program.running && !run->stopped; /* else it may just be in an exec */
    struct error notice;
    if (!run->preload_check_told && (nothing || ended_by_itself) && (!first || first->image.replaced)) {
        if (first)
            error_set(&notice,
                      "%s went on by exec to a program that was not tracked: it is static or setuid, or LD_PRELOAD "
                      "and LLM_* were dropped from its environment; run that program directly",
                      first->image.program);
        else
            error_set(&notice,
                      "the tracker did not start in '%s'; see whether the loader said why, and that '%s' has room "
                      "and 'ulimit -f' allows a segment",
                      name, run->lock.folder);
        deferred_errors_warn(&run->errors, &notice);
    }
    if (nothing) {
        error_set(&notice, "nothing was tracked");
        deferred_errors_fail(&run->errors, &notice);
    }
}

void run_tell_outcome(struct run *run, const struct log_file *hidden)
{
    const struct member *first = family_first(&run->family);
    tell_if_untracked(run, first);
    tell_of_first(run, first, hidden);
    tell_of_killed(&run->family);
    if (!run->program.running)
        tell_of_survivors(&run->family);
}

int run_status(const struct run *run)
{
    const int own = run->program.running || run->stopped ? STATUS_DONE : program_status(&run->program);
    if (own != STATUS_DONE)
        return own;
    if (run->errors.failed)
        return STATUS_RUN_FAILED;
    if (run->budgets.status == BUDGET_STATUS_OVER)
        return STATUS_OVER_BUDGET;
    return status_of(run->budgets.status == BUDGET_STATUS_WITHIN);
}
