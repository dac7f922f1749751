#include "cli/run/run.h"

#include "base/bounds.h"
#include "base/clock.h"
#include "base/open_files.h"
#include "cli/run/launch/preload_check.h"
#include "cli/run/launch/run_signals.h"
#include "proc/procfs.h"
#include "source/source_scan.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

static enum poll_level poll_level_of(const struct run *run, bool headless)
{
    if (run->budgets.wanted)
        return POLL_LEVEL_BUDGETS;
    return headless && !outputs_wanted(&run->outputs) ? POLL_LEVEL_OUTCOME : POLL_LEVEL_PROGRESS;
}

void run_begin(struct run *run, bool headless)
{
    run->family.run = run->lock.id;
    run->family.first_pid = run->program.pid;
    run->family.own_rss = procfs_number("/proc/self", "status", "VmHWM:");
    run->family.poll_level = poll_level_of(run, headless);
    run->tree.is_recorded = run->outputs.recording.options.path && !run->outputs.recording.process;
    run->tree.needs_names = run->tree.is_asked_for && run->budgets.needs_samples;
    run->outputs.tree = run->outputs.recording.tree = &run->tree;
    run_budgets_follow(&run->budgets, &run->family, &run->errors);
    unseen_begin(&run->unseen, &run->family, &run->descendants, run->budgets.wanted ? NULL : &run->errors);
    scan_timer_begin(&run->scan_timer, run->lock.folder,
                     run->family.poll_level == POLL_LEVEL_OUTCOME && !run->family.keeps_highest &&
                         !run->exit_scans.wanted);
    run->scan_timer.guest_folder = run->lock.guests_fd >= 0 ? run->lock.guests.folder : NULL;
    run->untracked_since = run->scan_timer.began;

    /* Each capture holds a descriptor. The program has started, so it keeps the limit that it was given. */
    open_files_raise_limit();
}

/* A server that cannot be tracked is told of at once, not when it ends. */
static void check_tracking(struct run *run, int64_t now)
{
    const struct member *first = family_first(&run->family);
    if (first && !first->image.replaced)
        run->untracked_since = 0;
    else if (run->untracked_since == 0)
        run->untracked_since = now;
    if (run->untracked_since == 0 || run->preload_check_told ||
        (run->program.running && now - run->untracked_since < TRACKER_PATIENCE))
        return;

    char link[32], current[PATH_MAX];
    snprintf(link, sizeof link, "/proc/%d/exe", run->program.pid);
    const char *name = run->program.running && realpath(link, current) ? current : run->setup.words[0];
    struct error cause;
    run->preload_check_told = preload_check_find(name, &cause) || preload_check_find_switch(run->setup.words, &cause);
    if (run->preload_check_told)
        deferred_errors_warn(&run->errors, &cause);
}

static void read_tree(struct run *run, bool last)
{
    const bool was_read = run_tree_step(&run->tree, &run->family, &run->descendants, last);
    if (run->tree.is_asked_for && (was_read || last))
        run_budgets_see_tree(&run->budgets, &run->tree, last);
}

static void scan(struct run *run, int64_t now)
{
    struct error error;
    const int64_t before = clock_read(CLOCK_THREAD_CPUTIME_ID);
    descendants_look(&run->descendants, run->program.witness.pid);
    oom_kills_before_scan(&run->oom_kills);
    if (!family_scan(&run->family, &error))
        deferred_errors_fail(&run->errors, &error);
    oom_kills_step(&run->oom_kills, &run->family, &run->program, run->setup.words[0]);
    unseen_step(&run->unseen);
    const int64_t cost = clock_read(CLOCK_THREAD_CPUTIME_ID) - before;
    scan_timer_note_scan(&run->scan_timer, now, cost);
    exit_scans_step(&run->exit_scans, &run->family);
    run->scan_timer.due = smaller(run->scan_timer.due, exit_scans_due(&run->exit_scans, cost));
    run_cpu_step(&run->cpu, &run->family, &run->errors);
    check_tracking(run, now);
    read_tree(run, false);
}

static void step(struct run *run, bool must_scan)
{
    const bool was_running = run->program.running;
    if (!source_scan_is_tracing())
        program_reap(&run->program, &run->descendants);
    run->family.highest_rss = run->program.highest_rss;
    const int64_t now = clock_now();
    const bool scanning =
        must_scan || was_running != run->program.running || scan_timer_wants_scan(&run->scan_timer, now);
    if (scanning)
        scan(run, now);
    outputs_step(&run->outputs, &run->family, &run->errors);
    run_budgets_step(&run->budgets);
    if (!scanning)
        return;

    struct error error;
    if (!family_collect(&run->family, &error))
        deferred_errors_fail(&run->errors, &error);
    family_measure(&run->family);
}

void run_step(struct run *run)
{
    step(run, false);
}

void run_catch_up(struct run *run)
{
    step(run, true);
}

bool run_wait(struct run *run)
{
    const bool capturing = run->outputs.open_csv + run->outputs.open_recordings > 0;
    return run_signals_wait(&run->program,
                            capturing ? smaller(run->outputs.due, run->scan_timer.due) : run->scan_timer.due);
}

void run_end(struct run *run)
{
    unseen_finish(&run->unseen);
    read_tree(run, true);
    outputs_finish(&run->outputs, &run->family, &run->errors);
}
