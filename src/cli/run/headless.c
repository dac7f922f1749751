#include "base/clock.h"
#include "cli/message.h"
#include "cli/run/run.h"

#include <sys/prctl.h>

/* How long an orphan may take to show up as tracked. */
#define ORPHAN_PATIENCE (2 * SECOND)

/* A daemon has no segment between its fork and its first allocation, nor in the middle of an exec. If it is orphaned to
 * us and not to init, we can tell such a moment from the end of the family. */
void run_prepare_headless(const struct run *run)
{
    if (outputs_wanted(&run->outputs))
        prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0);
}

static void follow_descendants(struct run *run)
{
    bool told = false;
    for (int64_t last_seen = clock_now();;) {
        const struct member *live = family_any_live(&run->family);
        if (live)
            last_seen = clock_now();
        else if (!run->program.other_children || clock_now() - last_seen > ORPHAN_PATIENCE)
            return;
        if (live && !told) {
            message("%s has ended, but %s (%d) lives on; still capturing, until it ends or llmtop is interrupted",
                    run->setup.words[0], live->image.program, live->image.pid);
            told = true;
        }
        if (run_wait(run))
            return;
        run_step(run);
    }
}

void run_headless(struct run *run)
{
    bool asked_to_end = false;
    while (run->program.running) {
        asked_to_end |= run_wait(run);
        run_step(run);
    }
    if (!asked_to_end && outputs_wanted(&run->outputs))
        follow_descendants(run);
    run_catch_up(run);
}
