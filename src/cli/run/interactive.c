#include "base/clock.h"
#include "cli/run/family/leader.h"
#include "cli/run/launch/run_signals.h"
#include "cli/run/run.h"
#include "source/tree/tree_source.h"
#include "term/term.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* How long the program may take to be tracked before the console opens without it, and to end after each signal. */
#define START_PATIENCE (10 * SECOND)
#define STOP_PATIENCE (3 * SECOND)

/* A briefer process is no reason to give up the exact peaks of one. */
#define LEAST_COMPANY SECOND

struct interactive {
    struct launch launch; /* first, so that tick can find the rest */
    struct run *run;
    int32_t offered; /* the PID of the last offer, or 0 */
    bool offered_tree;
};

/* The program gets our input if that was redirected, and the terminal then takes its place here. Otherwise the program
 * gets an empty input. */
bool run_claim_terminal(struct program_setup *setup, struct error *error)
{
    const bool redirected = !isatty(STDIN_FILENO);
    setup->own_session = true;
    setup->input = redirected ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) : open("/dev/null", O_RDONLY | O_CLOEXEC);
    if (setup->input < 0)
        return error_set(error, "cannot give the program its input: %s; try --headless", strerror(errno));
    const int terminal = redirected ? open("/dev/tty", O_RDWR | O_CLOEXEC) : -1;
    if (terminal >= 0) {
        dup2(terminal, STDIN_FILENO);
        close(terminal);
    }
    return term_check(error);
}

static void tick(struct launch *launch)
{
    struct run *run = ((struct interactive *)launch)->run;
    run_step(run);
    launch->running = run->program.running;
    launch->failed = !launch->running && run->program.wait_status != 0;
    if (!launch->running)
        program_describe_end(&run->program, launch->outcome, sizeof launch->outcome);
    outputs_describe(&run->outputs, launch->capture, sizeof launch->capture);
    if (run->errors.count > 0)
        snprintf(launch->problem, sizeof launch->problem, "%s", run->errors.list[run->errors.count - 1].text);
}

/* A process that has crashed is worth a look too. */
static bool is_worth_watching(const struct family *family, int32_t pid)
{
    for (const struct member *member = family->members; member < family->members + family->count; member++)
        if (member->image.pid == pid && member->listed && member->image.state != PROCESS_EXITED)
            return true;
    return false;
}

static bool is_ancestor(const struct family *family, const struct member *member, const struct member *of)
{
    for (const struct member *older = of; older-- > family->members;)
        if (member_is_live(older) && older->image.pid == of->image.parent_pid && (of = older) == member)
            return true;
    return false;
}

/* Whether anything but its wrappers has run beside that process for a while. */
static bool has_company(const struct family *family, const struct member *center)
{
    for (const struct member *member = family->members; member < family->members + family->count; member++)
        if (member != center && member_is_live(member) && clock_now() - member->began >= LEAST_COMPANY &&
            !is_ancestor(family, member, center))
            return true;
    return false;
}

static struct source *open_tree(struct interactive *interactive, int32_t program)
{
    struct source *source = tree_source_of_run(&interactive->run->descendants, program);
    source_use_read_options(source, interactive->run->family.read_options);
    interactive->offered_tree = true;
    return source;
}

/* NULL for a run of one process. */
static const struct member *center_of_tree(const struct run *run)
{
    const struct member *leader = leader_find(&run->family), *center = leader ? leader : family_first(&run->family);
    return center && member_is_live(center) && center->image.pid_is_ours && run->descendants.root != 0 &&
                   (run->tree.is_asked_for || has_company(&run->family, center))
               ? center
               : NULL;
}

/* The choice is the user's once they have made one. */
static struct source *better_source(struct launch *launch, int32_t watched)
{
    struct interactive *interactive = (struct interactive *)launch;
    const struct family *family = &interactive->run->family;
    if (interactive->offered_tree)
        return NULL;
    const bool is_ours = watched == 0 || watched == (interactive->offered ? interactive->offered : launch->pid);
    const struct member *center = is_ours ? center_of_tree(interactive->run) : NULL;
    if (center)
        return open_tree(interactive, center->image.pid);
    const bool is_due = interactive->offered == 0
                            ? watched == 0 || watched == launch->pid
                            : watched == interactive->offered && !is_worth_watching(family, watched);
    const struct member *leader = is_due ? leader_find(family) : NULL;
    struct error ignored;
    struct source *source = leader ? member_open(family, leader, &ignored) : NULL;
    if (source)
        interactive->offered = leader->image.pid;
    return source;
}

static bool is_in_group(const struct run *run, const struct member *member)
{
    return member_is_live(member) && member->image.pid_is_ours && getpgid(member->image.pid) == run->program.pid;
}

/* Once the group is empty its id may pass to a stranger, so it is signalled only while this holds. */
static bool group_lives(const struct run *run)
{
    for (size_t i = 0; i < run->family.count; i++)
        if (is_in_group(run, &run->family.members[i]))
            return true;
    return run->program.running;
}

static void signal_group(struct run *run, int number)
{
    if (!group_lives(run))
        return;
    for (size_t i = 0; i < run->family.count; i++)
        if (is_in_group(run, &run->family.members[i]))
            catalog_note_stopped(&run->family.members[i].image);
    kill(-run->program.pid, number);
    kill(-run->program.pid, SIGCONT);
    const int64_t deadline = clock_now() + STOP_PATIENCE;
    while (group_lives(run) && clock_now() < deadline) {
        run_wait(run);
        run_step(run);
    }
}

/* A process that the user stops leaves nothing to look into. */
static void stop(struct run *run)
{
    struct family *family = &run->family;
    for (size_t i = 0; i < family->count; i++)
        family->members[i].died_by_itself = family->members[i].image.state == PROCESS_DEAD;
    run->stopped = run->program.running;
    signal_group(run, SIGTERM);
    signal_group(run, SIGKILL);
    run_catch_up(run);

    for (size_t i = 0; i < family->count; i++) {
        struct member *member = &family->members[i];
        struct error error;
        if (member->image.state != PROCESS_DEAD || member->died_by_itself)
            continue;
        member->listed = false;
        if (!catalog_remove(&member->image, &error))
            deferred_errors_fail(&run->errors, &error);
    }
}

/* Returns whether there is reason to open the console. */
static bool await_tracker(struct run *run)
{
    while (!family_first(&run->family) && run->program.running && !run->preload_check_told &&
           clock_now() - run->scan_timer.began < START_PATIENCE) {
        if (run_wait(run))
            return false;
        run_step(run);
    }
    return run->program.running || run->family.count > 0;
}

/* A program that the tracker cannot enter, such as a static one, can still be measured from outside. */
static struct source *open_untracked(const struct run *run)
{
    struct error ignored;
    struct source *source =
        run->preload_check_told && run->program.running ? source_open_pid(run->program.pid, &ignored) : NULL;
    if (source)
        source_use_read_options(source, run->family.read_options);
    return source;
}

static void show_console(struct run *run, struct launch *launch)
{
    struct error error;
    const struct member *first = family_first(&run->family);
    struct source *source = first ? member_open(&run->family, first, &error) : open_untracked(run);
    if (first && !source)
        deferred_errors_warn(&run->errors, &error);

    run_signals_lend(&run->setup.signals);
    const bool shown = term_run(source, NULL, run->family.read_options, &run->budgets.gate.limits, launch, &error);
    run_signals_reclaim();
    if (!shown)
        deferred_errors_fail(&run->errors, &error);
}

void run_interactive(struct run *run)
{
    struct interactive interactive = {
        .launch = {.pid = run->program.pid,
                   .run = run->lock.id,
                   .log_path = run->log.path,
                   .tick = tick,
                   .better_source = better_source},
        .run = run,
    };
    run->errors.held = true;
    run->family.in_background = true;
    if (await_tracker(run)) {
        tick(&interactive.launch);
        show_console(run, &interactive.launch);
    }
    deferred_errors_release(&run->errors);
    run_catch_up(run);
    if (interactive.launch.stop_wanted)
        stop(run);
}
