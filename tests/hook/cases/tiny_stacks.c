/* A thread with the smallest allowed stack starts and can allocate and map with only about 5 KiB of stack left. */
#include "case.h"

#include <alloca.h>
#include <limits.h>
#include <pthread.h>
#include <sys/mman.h>

#ifdef __BIONIC__ /* scudo's own free takes over 6 KiB for a large block */
#define ROOM 7168
#else
#define ROOM 5120
#endif

static char *volatile lowest;
static pthread_barrier_t ready;

__attribute__((noinline)) static void work(void)
{
    churn(3000);
    void *volatile p = malloc(2 << 20);
    free(p);
    p = mmap(NULL, 4096, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(p != MAP_FAILED && !munmap(p, 4096));
}

static void *small(void *arg)
{
    pthread_barrier_wait(&ready);
    size_t left = (size_t)((char *)__builtin_frame_address(0) - lowest);
    CHECK(left > ROOM); /* static TLS is carved out of the same stack */
    volatile char *pad = alloca(left - ROOM);
    pad[0] = 1;
    work();
    pad[0] = 2;
    return arg;
}

int main(void)
{
    pthread_attr_t attr;
    pthread_t t;
    void *base;
    size_t size;
    work(); /* the program's own lazy symbol binding happens on the big stack */
    pthread_barrier_init(&ready, NULL, 2);
    pthread_attr_init(&attr);
    CHECK(!pthread_attr_setstacksize(&attr, PTHREAD_STACK_MIN < 16384 ? 16384 : PTHREAD_STACK_MIN));
    CHECK(!pthread_create(&t, &attr, small, NULL));
    CHECK(!pthread_getattr_np(t, &attr) && !pthread_attr_getstack(&attr, &base, &size));
    lowest = base;
#ifdef __BIONIC__ /* which counts the guard as stack */
    CHECK(!pthread_attr_getguardsize(&attr, &size));
    lowest += size;
#endif
    pthread_barrier_wait(&ready);
    pthread_join(t, NULL);
    return pass();
}
