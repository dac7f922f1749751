#include "base/job.h"

#include "base/clock.h"

#include <signal.h>
#include <time.h>

#define PATIENCE (25 * MILLISECOND)

static void *run(void *argument)
{
    struct job *job = argument;
    job->succeeded = job->work(job, job->context);
    job->cpu_time = clock_read(CLOCK_THREAD_CPUTIME_ID);
    job->state = JOB_DONE;
    return NULL;
}

/* Signals must go on waking the owner's thread. Faults stay unblocked, or they would skip the handler that restores the
 * terminal. */
static bool create_thread_with_signals_blocked(struct job *job)
{
    sigset_t blocked, before;
    sigfillset(&blocked);
    sigdelset(&blocked, SIGSEGV);
    sigdelset(&blocked, SIGBUS);
    sigdelset(&blocked, SIGFPE);
    sigdelset(&blocked, SIGILL);
    pthread_sigmask(SIG_SETMASK, &blocked, &before);
    const bool created = pthread_create(&job->thread, NULL, run, job) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return created;
}

bool job_start(struct job *job, job_work *work, void *context)
{
    *job = (struct job){.work = work, .context = context, .state = JOB_RUNNING};
    if (create_thread_with_signals_blocked(job))
        return true;
    job->state = JOB_IDLE;
    return false;
}

enum job_state job_poll(const struct job *job)
{
    return job->state;
}

bool job_ends_soon(const struct job *job)
{
    const int64_t deadline = clock_now() + PATIENCE;
    while (job->state == JOB_RUNNING && clock_now() < deadline)
        nanosleep(&(struct timespec){.tv_nsec = MILLISECOND / 2}, NULL);
    return job->state != JOB_RUNNING;
}

double job_progress(const struct job *job)
{
    return job->progress;
}

void job_cancel(struct job *job)
{
    job->cancelled = true;
}

bool job_wait(struct job *job)
{
    if (job->state == JOB_IDLE)
        return false;
    pthread_join(job->thread, NULL);
    job->state = JOB_IDLE;
    return job->succeeded;
}

bool job_report(struct job *job, size_t done, size_t total)
{
    if (!job)
        return true;
    job->progress = total > 0 ? (float)done / (float)total : 0;
    return !job->cancelled;
}
