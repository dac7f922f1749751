/* free and successful mapping calls leave errno alone, even under contention, and failures report the right errno. */
#include "case.h"

#include <errno.h>
#include <pthread.h>
#include <stdint.h>
#include <sys/mman.h>

#define ERRNO (*(volatile int *)&errno)
static void (*volatile release)(void *) = free;

static void *work(void *arg)
{
    ERRNO = EDOM; /* the thread's first call is a free */
    release(arg);
    CHECK(ERRNO == EDOM);
    for (int i = 0; i < 10000; i++) {
        void *p = malloc(i % 500 ? 64 + (size_t)i % 2000 : 1 << 20);
        CHECK(p);
        ERRNO = EDOM;
        release(p);
        release(NULL);
        CHECK(ERRNO == EDOM);
        if (i % 20)
            continue;
        p = mmap(NULL, 4096, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        CHECK(p != MAP_FAILED && munmap(p, 4096) == 0 && ERRNO == EDOM);
    }
    return NULL;
}

int main(void)
{
    pthread_t t[3];
    volatile size_t impossible = SIZE_MAX / 4;
    for (int i = 0; i < 3; i++)
        CHECK(!pthread_create(&t[i], NULL, work, malloc(50)));
    for (int i = 0; i < 3; i++)
        pthread_join(t[i], NULL);
    ERRNO = 0;
    void *volatile p = malloc(impossible);
    CHECK(!p && ERRNO == ENOMEM);
    CHECK(mmap(NULL, 4096, PROT_READ, MAP_PRIVATE, -1, 0) == MAP_FAILED && ERRNO == EBADF);
    CHECK(munmap((void *)1, 4096) == -1 && ERRNO == EINVAL);
    return pass();
}
