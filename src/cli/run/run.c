#include "cli/run/run.h"

#include "base/clock.h"
#include "cli/run/obstacle.h"
#include "cli/run/relay.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>

#define FIRST_SCAN MILLISECOND
#define SCAN_PERIOD (100 * MILLISECOND)
#define LONGEST_SCAN_PERIOD (500 * MILLISECOND)
enum { SCAN_SHARE = 25 }; /* in a crowded folder, scanning takes one part in so many of a processor */

/* Long enough for the loader to reach the tracker. */
#define TRACKER_PATIENCE (500 * MILLISECOND)

void run_begin(struct run *run)
{
    run->family.run = run->lock.id;
    run->family.first_pid = run->program.pid;
    referee_follow(&run->referee, &run->family, &run->notices);
    run->began = run->untracked_since = clock_now();
    run->scan_due = run->began + FIRST_SCAN;

    /* Each capture holds a descriptor. The program has started, so it keeps the limit that it was given. */
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){.rlim_cur = files.rlim_max, .rlim_max = files.rlim_max});
}

/* A server that cannot be tracked is told of at once, not when it ends. */
static void check_tracking(struct run *run, int64_t now)
{
    const struct member *first = family_first(&run->family);
    if (first && !first->image.replaced)
        run->untracked_since = 0;
    else if (run->untracked_since == 0)
        run->untracked_since = now;
    if (run->untracked_since == 0 || run->obstacle_told ||
        (run->program.running && now - run->untracked_since < TRACKER_PATIENCE))
        return;

    char link[32], current[PATH_MAX];
    snprintf(link, sizeof link, "/proc/%d/exe", run->program.pid);
    const char *name = run->program.running && realpath(link, current) ? current : run->setup.words[0];
    struct error cause;
    run->obstacle_told = obstacle_find(name, &cause) || obstacle_find_switch(run->setup.words, &cause);
    if (run->obstacle_told)
        notices_warn(&run->notices, &cause);
}

/* Scans come quickly at first, so that even a short program is seen alive. */
static int64_t scan_period(int64_t age, int64_t cost)
{
    if (age < SCAN_PERIOD)
        return age / 2 + FIRST_SCAN;
    const int64_t paced = cost * SCAN_SHARE;
    return paced < SCAN_PERIOD ? SCAN_PERIOD : paced < LONGEST_SCAN_PERIOD ? paced : LONGEST_SCAN_PERIOD;
}

static void scan(struct run *run, int64_t now)
{
    struct error error;
    const int64_t before = clock_read(CLOCK_THREAD_CPUTIME_ID);
    if (!family_scan(&run->family, &error))
        notices_fail(&run->notices, &error);
    run->scan_due = now + scan_period(now - run->began, clock_read(CLOCK_THREAD_CPUTIME_ID) - before);
    check_tracking(run, now);
}

void run_step(struct run *run)
{
    const bool was_running = run->program.running;
    program_reap(&run->program);
    const int64_t now = clock_now();
    const bool scanning = now >= run->scan_due || was_running != run->program.running;
    if (scanning)
        scan(run, now);
    outputs_step(&run->outputs, &run->family, &run->notices);
    if (!scanning)
        return;

    struct error error;
    if (!family_collect(&run->family, &error))
        notices_fail(&run->notices, &error);
    family_measure(&run->family);
}

bool run_wait(struct run *run)
{
    const bool capturing = run->outputs.open_csv + run->outputs.open_recordings > 0;
    return relay_wait(&run->program, capturing && run->outputs.due < run->scan_due ? run->outputs.due : run->scan_due);
}

void run_catch_up(struct run *run)
{
    run->scan_due = 0;
    run_step(run);
}
