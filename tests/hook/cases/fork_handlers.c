/* Fork handlers may allocate and map, whether they were registered before the tracker's own or after, and may wait for
 * a lock whose holder allocates. */
#include "case.h"

#include <pthread.h>
#include <stdatomic.h>
#include <sys/mman.h>

enum { FORKS = 20, CALLS_PER_FORK = 4 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_bool stop;
static _Thread_local int calls;

static void work(void)
{
    churn(200);
    CHECK(munmap(mmap(NULL, MIB, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), MIB) == 0);
    calls++;
}

static void take_lock(void)
{
    pthread_mutex_lock(&lock);
    work();
}

static void drop_lock(void)
{
    work();
    pthread_mutex_unlock(&lock);
}

static void before_libraries(void)
{
    CHECK(pthread_atfork(take_lock, drop_lock, drop_lock) == 0);
}
#ifdef __GLIBC__
#define EARLIEST ".preinit_array"
#else
#define EARLIEST ".init_array" /* musl runs nothing before the libraries */
#endif
__attribute__((section(EARLIEST), used)) static void (*const early)(void) = before_libraries;

static void *contend(void *unused)
{
    for (; !stop; usleep(100)) {
        take_lock();
        drop_lock();
    }
    return unused;
}

int main(void)
{
    pthread_t thread;
    CHECK(pthread_atfork(work, work, work) == 0 && pthread_create(&thread, NULL, contend, NULL) == 0);
    for (int forks = 1; forks <= FORKS; forks++) {
        const pid_t child = fork();
        CHECK(calls == forks * CALLS_PER_FORK);
        if (child == 0)
            _exit(0);
        CHECK(reap(child) == 0);
    }
    stop = true;
    CHECK(pthread_join(thread, NULL) == 0);
    return pass();
}
