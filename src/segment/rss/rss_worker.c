#include "segment/rss/rss_worker.h"

#include "base/clock.h"
#include "base/mem.h"

#include <signal.h>
#include <stdio.h>

static void *run(void *argument)
{
    struct rss_worker *worker = argument;
    worker->succeeded = residency_measure(&worker->residency, worker->proc, &worker->ranges, &worker->reading);
    worker->cost = clock_read(CLOCK_THREAD_CPUTIME_ID);
    atomic_store(&worker->is_done, true);
    return NULL;
}

/* Signals must go on waking the caller's thread. A fault that is blocked would skip the handler that restores the
 * terminal. */
static bool start_without_signals(struct rss_worker *worker)
{
    sigset_t all, before;
    sigfillset(&all);
    sigdelset(&all, SIGSEGV);
    sigdelset(&all, SIGBUS);
    sigdelset(&all, SIGFPE);
    sigdelset(&all, SIGILL);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    const bool started = pthread_create(&worker->thread, NULL, run, worker) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return started;
}

bool rss_worker_send(struct rss_worker *worker, const char *proc, const struct owned_ranges *ranges,
                     struct rss_reading *reading)
{
    if (!owned_ranges_copy(&worker->ranges, ranges))
        return false;
    snprintf(worker->proc, sizeof worker->proc, "%s", proc);
    atomic_store(&worker->is_done, false);

    rss_reading_swap(&worker->reading, reading);
    worker->is_out = start_without_signals(worker);
    if (!worker->is_out)
        rss_reading_swap(&worker->reading, reading);
    return worker->is_out;
}

bool rss_worker_collect(struct rss_worker *worker, struct rss_reading *reading)
{
    pthread_join(worker->thread, NULL);
    worker->is_out = false;
    rss_reading_swap(&worker->reading, reading);
    return worker->succeeded;
}

void rss_worker_free(struct rss_worker *worker)
{
    if (worker->is_out)
        pthread_join(worker->thread, NULL);
    owned_ranges_free(&worker->ranges);
    residency_free(&worker->residency);
    rss_reading_free(&worker->reading);
}
