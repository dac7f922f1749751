#include "cli/message.h"
#include "cli/run/run.h"
#include "cli/subcommand.h"

#include <stdio.h>
#include <sys/wait.h>

enum { LARGEST_TAGS = 5, NAMED_PROCESSES = 3 };

/* Keeps `largest` in order, with the smallest falling off its end. */
static void rank(const struct row *largest[LARGEST_TAGS], const struct row *row)
{
    for (size_t i = 0; row && i < LARGEST_TAGS; i++) {
        const struct row *held = largest[i];
        if (!held || row->bytes > held->bytes) {
            largest[i] = row;
            row = held;
        }
    }
}

/* A parent comes before its children, so each row still has its whole figure when its turn comes. */
static void keep_own_bytes(struct group *group)
{
    for (const struct row *row = group->rows; row < group->rows + group->count; row++)
        if (row->kind == ROW_TAG && row->parent != NO_PARENT)
            group->rows[row->parent].bytes -= row->bytes;
}

static void print_largest_tags(struct snapshot *snapshot)
{
    const struct row *largest[LARGEST_TAGS] = {0};
    struct group *group = &snapshot->groups[GROUP_DEFAULT];
    keep_own_bytes(group);
    for (size_t i = 0; i < group->count; i++)
        if (group->rows[i].kind == ROW_TAG && group->rows[i].bytes > 0)
            rank(largest, &group->rows[i]);
    if (largest[0])
        message("its largest tags at the end:");
    for (size_t i = 0; i < LARGEST_TAGS && largest[i]; i++)
        fprintf(stderr, "%12s MiB  %s\n", mebibytes(largest[i]->bytes).text, largest[i]->name);
}

static void tell_last_figures(const struct family *family, const struct member *member)
{
    struct error error;
    struct snapshot snapshot = {0};
    struct source *source = member_open(family, member, &error);
    if (source && source_now(source, &snapshot, &error)) {
        print_largest_tags(&snapshot);
        message("open it with 'llmtop %d'", member->image.pid);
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
        if (first && first->listed && first->image.state == PROCESS_DEAD)
            tell_last_figures(&run->family, first);
    }
}

static void tell_of_descendants(const struct family *family, enum process_state state, const char *fate,
                                const char *verb)
{
    size_t found = 0;
    for (size_t i = 0; i < family->count; i++) {
        const struct member *member = &family->members[i];
        const struct catalog_entry *image = &member->image;
        if (!member->first && member->listed && image->state == state && found++ < NAMED_PROCESSES)
            message("%s (%d) %s; %s with 'llmtop %d'", image->program, image->pid, fate, verb, image->pid);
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
    return family->exited > 0;
}

static void tell_if_untracked(struct run *run, const struct member *first)
{
    const char *name = run->setup.words[0];
    const bool nothing = !anything_tracked(&run->family);
    const bool ended_by_itself = !run->program.running && !run->stopped; /* else it may just be in an exec */
    struct error notice;
    if (!run->obstacle_told && (nothing || ended_by_itself) && (!first || first->image.replaced)) {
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
        notices_warn(&run->notices, &notice);
    }
    if (nothing) {
        error_set(&notice, "nothing was tracked");
        notices_fail(&run->notices, &notice);
    }
}

void run_tell_outcome(struct run *run, const struct log_file *hidden)
{
    const struct member *first = family_first(&run->family);
    tell_if_untracked(run, first);
    tell_of_first(run, first, hidden);
    tell_of_descendants(&run->family, PROCESS_DEAD, "was killed", "open it");
    if (!run->program.running)
        tell_of_descendants(&run->family, PROCESS_LIVE, "lives on", "attach");
}

int run_status(const struct run *run)
{
    const int own = run->program.running || run->stopped ? STATUS_DONE : program_status(&run->program);
    return own == STATUS_DONE && run->notices.failed ? STATUS_RUN_FAILED : own;
}
