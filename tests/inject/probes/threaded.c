/* Usage: threaded SCENARIO. Its threads do what is awkward for a tracer. */
#include "filter.h"

#include <link.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <sys/resource.h>

static sem_t asked, answered;
static void *volatile kept[2];

static pthread_t start(void *(*run)(void *), void *argument)
{
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, run, argument) == 0);
    return thread;
}

static void *answer(void *unused)
{
    while (sem_wait(&asked) == 0)
        sem_post(&answered);
    return unused;
}

static void *exec_at_signal(void *signals)
{
    CHECK(sigwait(signals, &(int){0}) == 0);
    execl("/proc/self/exe", "threaded", "execing", NULL);
    abort();
}

/* At each SIGUSR1, its newest thread starts it anew. */
static void execing(void)
{
    static sigset_t signals;
    sigaddset(&signals, SIGUSR1);
    sigprocmask(SIG_BLOCK, &signals, NULL);
    start(answer, NULL);
    start(exec_at_signal, &signals);
}

static long count_stops(void)
{
    struct rusage usage;
    CHECK(getrusage(RUSAGE_THREAD, &usage) == 0);
    return usage.ru_nvcsw;
}

static int await_other_thread(struct dl_phdr_info *module, size_t size, void *unused)
{
    (void)module, (void)size, (void)unused;
    probe_announce();
    for (const long before = count_stops(); count_stops() < before + 3;)
        sched_yield();
    sem_post(&asked);
    return sem_wait(&answered) == 0;
}

/* The main thread holds a lock of the loader's until it has been stopped a few times and the other has answered. */
static void locking(void)
{
    start(answer, NULL);
    dl_iterate_phdr(await_other_thread, NULL);
}

static void one_filtered(void)
{
    start(answer, NULL);
    filter_with_flags(SYS_mmap, SECCOMP_RET_KILL_PROCESS, 0);
    for (;; kept[0] = malloc(100))
        probe_wait();
}

static __attribute__((noinline)) void allocate_anew(void)
{
    kept[1] = malloc(3000);
    __asm__ volatile(""); /* no tail call */
}

static void *outlive(void *main_thread)
{
    CHECK(pthread_join((pthread_t)main_thread, NULL) == 0);
    for (;; allocate_anew())
        probe_wait();
    return NULL;
}

static void main_ended(void)
{
    kept[0] = malloc(5000);
    start(outlive, (void *)pthread_self());
    pthread_exit(NULL);
}

int main(int count, char **arguments)
{
    (void)count;
    static const struct scenario scenarios[] = {
        SCENARIO(execing), SCENARIO(locking), SCENARIO(one_filtered), SCENARIO(main_ended), {0}};
    CHECK(sem_init(&asked, 0, 0) == 0 && sem_init(&answered, 0, 0) == 0);
    return probe_main(scenarios, arguments);
}
