#include "segment/rss/rss_worker.h"

#include "base/clock.h"
#include "base/mem.h"

#include <signal.h>
#include <stdio.h>

static void *run(void *argument)
{
    struct errand *errand = argument;
    errand->succeeded = residency_measure(&errand->residency, errand->proc, &errand->claims, &errand->measurement);
    errand->cost = clock_read(CLOCK_THREAD_CPUTIME_ID);
    atomic_store(&errand->is_done, true);
    return NULL;
}

/* Signals must go on waking the caller's thread. A fault that is blocked would skip the handler that restores the
 * terminal. */
static bool start_without_signals(struct errand *errand)
{
    sigset_t all, before;
    sigfillset(&all);
    sigdelset(&all, SIGSEGV);
    sigdelset(&all, SIGBUS);
    sigdelset(&all, SIGFPE);
    sigdelset(&all, SIGILL);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    const bool started = pthread_create(&errand->thread, NULL, run, errand) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return started;
}

bool errand_send(struct errand *errand, const char *proc, const struct claims *claims, struct measurement *measurement)
{
    if (!claims_copy(&errand->claims, claims))
        return false;
    snprintf(errand->proc, sizeof errand->proc, "%s", proc);
    atomic_store(&errand->is_done, false);

    measurement_swap(&errand->measurement, measurement);
    errand->is_out = start_without_signals(errand);
    if (!errand->is_out)
        measurement_swap(&errand->measurement, measurement);
    return errand->is_out;
}

bool errand_collect(struct errand *errand, struct measurement *measurement)
{
    pthread_join(errand->thread, NULL);
    errand->is_out = false;
    measurement_swap(&errand->measurement, measurement);
    return errand->succeeded;
}

void errand_free(struct errand *errand)
{
    if (errand->is_out)
        pthread_join(errand->thread, NULL);
    claims_free(&errand->claims);
    residency_free(&errand->residency);
    measurement_free(&errand->measurement);
}
