/* Blocks above 4 GiB and a 256 GiB reservation work and cost almost no resident memory while untouched. */
#include "case.h"

#include <malloc.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/resource.h>

int main(void)
{
    struct rusage before, after;
    getrusage(RUSAGE_SELF, &before);
#if SIZE_MAX > UINT32_MAX
    size_t size = ((size_t)4 << 30) + 12345, span = (size_t)256 << 30;
    /* Each part runs only where the kernel grants that much address space. */
    void *m = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (m != MAP_FAILED) {
        CHECK(munmap(m, size) == 0);
        char *volatile p = malloc(size);
        CHECK(p && malloc_usable_size(p) >= size);
        p[0] = 'a';
        p[size - 1] = 'z';
        CHECK((p = realloc(p, size - 1000)) && p[0] == 'a');
        CHECK((p = realloc(p, 64)) && p[0] == 'a');
        free(p);
    }
    m = mmap(NULL, span, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (m != MAP_FAILED)
        CHECK(!munmap((char *)m + span / 2, span / 4) && !munmap(m, span));
#endif
    getrusage(RUSAGE_SELF, &after);
    CHECK(after.ru_maxrss - before.ru_maxrss < 48 * 1024);
    return pass();
}
