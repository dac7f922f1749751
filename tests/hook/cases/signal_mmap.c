/* A signal handler may map and unmap memory even when it interrupts malloc, free, mmap or munmap. */
#include "case.h"

#include <errno.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/time.h>

static volatile sig_atomic_t ticks;

static void map_once(void)
{
    char *m = mmap(NULL, 65536, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(m != MAP_FAILED && munmap(m, 65536) == 0);
}

static void tick(int sig)
{
    int saved = errno;
    (void)sig;
    map_once();
    ticks++;
    errno = saved;
}

int main(void)
{
    struct sigaction sa = {.sa_handler = tick}; /* no SA_RESTART on purpose */
    struct itimerval on = {{0, 200}, {0, 200}}, off = {{0, 0}, {0, 0}};
    CHECK(!sigaction(SIGALRM, &sa, NULL) && !setitimer(ITIMER_REAL, &on, NULL));
    while (ticks < 1000) {
        churn(20);
        map_once();
    }
    setitimer(ITIMER_REAL, &off, NULL);
    return pass();
}
