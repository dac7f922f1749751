/* Usage: busy SCENARIO. Threads allocate without a pause, and check whatever a careless tracer would change. At each of
 * the test's lines, every thread must get on, and nothing of a scan's may be left. */
#include "../../tracker/probes/probe.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdint.h>
#include <sys/time.h>
#include <sys/wait.h>

enum { MOST_THREADS = 4, BLOCKS = 64 };

static atomic_ulong rounds[MOST_THREADS];
static void (*chore)(void);

/* The sum stays in a vector register, and errno in its place. */
static void compute(uint32_t steps)
{
    errno = ENOTTY;
    double sum = 0;
    for (uint32_t i = 0; i < steps; i++) {
        sum += 1;
        __asm__ volatile("" : "+x"(sum) : : "memory");
    }
    CHECK(sum == steps && errno == ENOTTY);
}

static void check_mask(void)
{
    sigset_t blocked;
    CHECK(pthread_sigmask(SIG_BLOCK, NULL, &blocked) == 0 && !sigismember(&blocked, SIGTERM));
}

static void *churn(void *counter)
{
    unsigned char *blocks[BLOCKS] = {0};
    for (uint32_t round = 0;; round++, ++*(atomic_ulong *)counter) {
        unsigned char **block = &blocks[round % BLOCKS];
        CHECK(!*block || **block == round % BLOCKS);
        const size_t size = 1 + round * 2654435761U % (round % 64 == 0 ? 300000 : 3000);
        if (round % 3 != 0) {
            free(*block);
            *block = NULL;
        }
        CHECK((*block = realloc(*block, size)));
        **block = round % BLOCKS;
        compute(20);
        if (round % 256 == 0)
            chore();
    }
    return NULL;
}

static void load_and_unload(void)
{
    void *library = dlopen("libresolv.so.2", RTLD_NOW);
    CHECK(library && dlclose(library) == 0);
}

static void on_timer(int signal)
{
    (void)signal;
    const int saved = errno;
    compute(20000);
    errno = saved;
}

static void on_child(int signal)
{
    CHECK(signal != SIGCHLD);
}

static void *answer(void *count)
{
    for (;;) {
        for (size_t i = 0; i < (size_t)count; i++)
            for (const unsigned long before = rounds[i]; rounds[i] == before;)
                usleep(1000);
        CHECK(waitpid(-1, NULL, WNOHANG | __WALL) < 0 && errno == ECHILD);
        probe_wait();
    }
    return NULL;
}

/* An attach tries the newest threads first, so the one that answers is the last that it comes to. */
static void run_threads(size_t count)
{
    pthread_t thread;
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = on_child, .sa_flags = SA_RESTART}, NULL);
    for (size_t i = 0; i < count; i++)
        CHECK(pthread_create(&thread, NULL, churn, &rounds[i]) == 0);
    sigset_t timer;
    sigemptyset(&timer);
    sigaddset(&timer, SIGALRM);
    pthread_sigmask(SIG_BLOCK, &timer, NULL);
    answer((void *)count);
}

static void threads(void)
{
    chore = check_mask;
    run_threads(MOST_THREADS);
}

static void loading(void)
{
    chore = load_and_unload;
    run_threads(2);
}

static void signals(void)
{
    chore = check_mask;
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_timer, .sa_flags = SA_RESTART}, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{.tv_usec = 200}, {.tv_usec = 200}}, NULL);
    run_threads(1);
}

/* With one thread, malloc takes no lock. */
static void answer_if_asked(void)
{
    char byte;
    const ssize_t got = read(STDIN_FILENO, &byte, 1);
    if (got == 0)
        exit(0);
    if (got == 1 && byte == '\n')
        probe_announce();
}

static void alone(void)
{
    chore = answer_if_asked;
    CHECK(fcntl(STDIN_FILENO, F_SETFL, O_NONBLOCK) == 0);
    probe_announce();
    churn(rounds);
}

int main(int count, char **arguments)
{
    (void)count;
    static const struct scenario scenarios[] = {
        SCENARIO(threads), SCENARIO(loading), SCENARIO(signals), SCENARIO(alone), {0}};
    return probe_main(scenarios, arguments);
}
