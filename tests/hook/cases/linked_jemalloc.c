/* In a program linked with jemalloc, malloc's blocks stay jemalloc's and mix freely with its extended calls. */
#include "case.h"

#include <malloc.h>
#include <pthread.h>
#include <stdint.h>

void *mallocx(size_t size, int flags);
void *rallocx(void *block, size_t size, int flags);
void sdallocx(void *block, size_t size, int flags);
size_t sallocx(const void *block, int flags);
int mallctl(const char *name, void *old, size_t *old_size, void *replacement, size_t replacement_size);

static uint64_t allocated(void)
{
    uint64_t n = 0;
    size_t len = sizeof n;
    CHECK(!mallctl("thread.allocated", &n, &len, NULL, 0));
    return n;
}

static void *work(void *arg)
{
    uint64_t before = allocated();
    void *volatile p = malloc(100000);
    CHECK(p && allocated() - before >= 100000);
    free(p);
    for (size_t n = 8; n < 9000000; n = n * 2 + 1) {
        free(mallocx(n, 0));
        CHECK((p = malloc(n)) && sallocx(p, 0) == malloc_usable_size(p));
        sdallocx(p, n, 0);
        CHECK((p = rallocx(malloc(n), 2 * n, 0)));
        free(p);
    }
    return arg;
}

int main(void)
{
    pthread_t t;
    CHECK(!pthread_create(&t, NULL, work, NULL));
    work(NULL);
    pthread_join(t, NULL);
    return pass();
}
