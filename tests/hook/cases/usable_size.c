/* Every allocation call aligns its block, all of malloc_usable_size may be written, and the block can be resized
 * and freed. */
#include "case.h"

#include <errno.h>
#include <malloc.h>
#include <stdint.h>

static void use(void *block, size_t size, size_t align)
{
    unsigned char *volatile p = block;
    CHECK(p && (uintptr_t)p % align == 0);
    size_t room = malloc_usable_size(p);
    CHECK(room >= size);
    for (size_t i = 0; i < room; i++)
        ((volatile unsigned char *)p)[i] = 0xff;
    CHECK(malloc_usable_size(p) == room);
    if (size % 2)
        CHECK((p = realloc(p, room + 100)) && p[0] == 0xff && p[room - 1] == 0xff);
    free(p);
}

int main(void)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    void *p;
    CHECK(malloc_usable_size(NULL) == 0);
    for (size_t n = 16; n < 400000; n = n * 3 / 2 + 1) {
        use(malloc(n), n, 16);
        use(calloc(1, n), n, 16);
        use(memalign(page, n), n, page);
#ifndef __BIONIC__
        use(valloc(n), n, page);
#endif
#ifdef __GLIBC__
        use(pvalloc(n), (n + page - 1) / page * page, page);
#endif
        for (size_t a = 16; a <= 65536; a *= 8) {
            use(memalign(a, n), n, a);
            use(aligned_alloc(a, (n + a - 1) / a * a), n, a);
            CHECK(posix_memalign(&p, a, n) == 0);
            use(p, n, a);
        }
    }
    p = &page;
    CHECK(posix_memalign(&p, 24, 8) == EINVAL && p == &page);
    return pass();
}
