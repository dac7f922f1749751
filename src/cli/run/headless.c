#include "base/clock.h"
#include "cli/message.h"
#include "cli/run/launch/run_signals.h"
#include "cli/run/run.h"

/* How long an orphan may take to show up as tracked: when it would be captured, and when it would only be named. */
#define CAPTURE_PATIENCE (2 * SECOND)
#define NAMING_PATIENCE (50 * MILLISECOND)

/* NULL once the family has ended, or llmtop is asked to. A daemon has no segment between its fork and its first
 * allocation, nor in the middle of an exec, but it is our child by then. */
static const struct member *await_live_member(struct run *run, int64_t patience)
{
    const int64_t began = clock_now();
    while (!family_any_live(&run->family) && run->program.other_children && clock_now() - began < patience) {
        run->scan_timer.due = clock_now() + (clock_now() - began) / 4 + MILLISECOND;
        if (run_wait(run))
            return NULL;
        run_catch_up(run);
    }
    return family_any_live(&run->family);
}

static void follow_descendants(struct run *run)
{
    const struct member *live = await_live_member(run, CAPTURE_PATIENCE);
    if (live)
        message("%s has ended, but %s (%d) lives on; still capturing, until it ends or llmtop is interrupted",
                run->setup.words[0], live->image.program, live->image.pid);
    while (live && !run_wait(run)) {
        run_step(run);
        live = await_live_member(run, CAPTURE_PATIENCE);
    }
    run_catch_up(run);
}

void run_headless(struct run *run)
{
    bool asked_to_end = false;
    while (run->program.running) {
        asked_to_end |= run_wait(run);
        run_step(run);
        run_signals_follow_stop(&run->program);
    }
    if (!asked_to_end && (outputs_wanted(&run->outputs) || run->budgets.wanted || run->exit_scans.wanted))
        follow_descendants(run);
    else
        await_live_member(run, NAMING_PATIENCE);
}
