/* Which of a run's processes the OOM killer has ended. Main thread only. */
#ifndef CLI_RUN_OOM_KILLS_H
#define CLI_RUN_OOM_KILLS_H

#include "cli/run/family/family.h"
#include "cli/run/launch/program.h"

struct oom_kills {
    struct oom_watch newcomers; /* for a process that comes and dies between two scans */
    struct oom_watch next_newcomers;
    struct oom_watch program; /* the first process, which need not be tracked */
    bool program_is_judged;
};

/* Before the program starts. */
void oom_kills_begin(struct oom_kills *kills);

void oom_kills_before_scan(struct oom_kills *kills);

/* After each scan, and before any source reads the dead. It notes the verdicts in their segments and in `program`. */
void oom_kills_step(struct oom_kills *kills, struct family *family, struct program *program, const char *name);

#endif
