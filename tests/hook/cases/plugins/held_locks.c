/* A constructor runs under one of the loader's locks, and a callback of dl_iterate_phdr under the other. */
#include "../case.h"

#include <link.h>
#include <malloc.h>
#include <pthread.h>
#include <sys/mman.h>

bool worked;

static void *work(void *unused)
{
    churn(5000);
    free(realloc(calloc(1, 10), 8 * MIB));
    free(aligned_alloc(64, 64));
    free(memalign(64, 5));
#ifndef __BIONIC__
    free(valloc(5));
#endif
    void *pages = mmap(NULL, MIB, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(munmap(mremap(pages, MIB, 2 * MIB, MREMAP_MAYMOVE), 2 * MIB) == 0);
    worked = true;
    return unused;
}

static int wait_for_worker(struct dl_phdr_info *module, size_t size, void *unused)
{
    (void)module, (void)size;
    pthread_t thread;
    flockfile(stdout);
    flockfile(stderr);
    CHECK(pthread_create(&thread, NULL, work, unused) == 0 && pthread_join(thread, NULL) == 0);
    funlockfile(stderr);
    funlockfile(stdout);
    return 1;
}

__attribute__((constructor)) static void loaded(void)
{
    dl_iterate_phdr(wait_for_worker, NULL);
}
