/* An app, for android_test.sh. */
#include "../../tracker/probes/probe.h"

#include <pthread.h>
#include <sys/mman.h>
#include <sys/syscall.h>

enum { THREADS = 4 };

static pthread_barrier_t all_here;

static void start_threads(void *(*run)(void *))
{
    CHECK(pthread_barrier_init(&all_here, NULL, THREADS + 1) == 0);
    for (int i = 0; i < THREADS; i++)
        CHECK(pthread_create(&(pthread_t){0}, NULL, run, NULL) == 0);
    pthread_barrier_wait(&all_here);
}

static void *fill_stack_and_heap(void *unused)
{
    volatile char stack[512 * KIB];
    for (size_t at = 0; at < sizeof stack; at += KIB)
        stack[at] = 1;
    hold(8 * MIB);
    pthread_barrier_wait(&all_here);
    pause();
    return unused;
}

/* 32 MiB of heap, 2 MiB of stacks and a mapping of 4 MiB. */
static void threads(void)
{
    start_threads(fill_stack_and_heap);
    memset(mmap(NULL, 4 * MIB, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 1, 4 * MIB);
}

static pthread_key_t last_key;

/* As bionic ends a thread: after a round of destructors, and never by way of exit. */
static void end_quietly(void *round)
{
    if (round == &last_key)
        pthread_setspecific(last_key, &all_here);
    else
        syscall(SYS_exit, 0);
}

static void *outlive_main(void *unused)
{
    pthread_setspecific(last_key, &last_key);
    hold(100);
    pthread_barrier_wait(&all_here);
    return unused;
}

static void no_exit_handlers(void)
{
    CHECK(pthread_key_create(&last_key, end_quietly) == 0);
    hold(100);
    start_threads(outlive_main);
    pthread_exit(NULL);
}

int main(int count, char **arguments)
{
    static const struct scenario scenarios[] = {SCENARIO(threads), SCENARIO(no_exit_handlers), {0}};
    (void)count;
    return probe_main(scenarios, arguments);
}
