/* The end of a run in which llmtop runs out of memory. The program is not to blame, so it runs on. The captures and the
 * terminal have clean-ups of their own, which come before these. */
#include "base/clock.h"
#include "base/xalloc.h"
#include "cli/message.h"
#include "cli/run/launch/run_signals.h"
#include "cli/run/run.h"

/* From here on, processes remove their own segments as they exit. */
static void release_lock(void *context)
{
    struct run *run = context;
    run_lock_release(&run->lock, run->program.running || run->program.other_children);
}

/* A headless program has the caller's streams, and the caller expects it to have ended when llmtop has. */
static void await_program(struct run *run)
{
    message("out of memory, so %s (%d) is followed no further; waiting for it to end", run->setup.words[0],
            run->program.pid);
    while (run->program.running) {
        run_signals_wait(&run->program, clock_now() + SECOND);
        program_reap(&run->program, &run->descendants);
        run_signals_follow_stop(&run->program);
    }
}

static void leave_program(void *context)
{
    struct run *run = context;
    struct program *program = &run->program;
    deferred_errors_release(&run->errors);
    if (program->running)
        program_reap(program, &run->descendants);
    if (program->running && !run->setup.own_session)
        await_program(run);
    else if (program->running)
        message("%s (%d) still runs; attach again with 'llmtop %d'", run->setup.words[0], program->pid, program->pid);
    log_file_close(&run->log, program->running || program->other_children);
    run->errors.failed = true;
    xalloc_set_exit_status(run_status(run));
}

static void sweep(void *context)
{
    struct run *run = context;
    struct error ignored; /* the next llmtop tries again */
    run_lock_sweep(&run->lock, run->program.other_children, &ignored);
}

/* Each is apart, so that one that runs out of memory again does not cost the others. The last runs first. */
static struct cleanup cleanups[] = {{.run = sweep}, {.run = leave_program}, {.run = release_lock}};

void run_add_cleanups(struct run *run)
{
    for (size_t i = 0; i < COUNT_OF(cleanups); i++) {
        cleanups[i].context = run;
        cleanup_add(&cleanups[i]);
    }
}

void run_remove_cleanups(void)
{
    for (size_t i = 0; i < COUNT_OF(cleanups); i++)
        cleanup_remove(&cleanups[i]);
}
