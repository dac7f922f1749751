/* Partial and spanning munmap, MAP_FIXED, every mremap form, raw-syscall mappings and sbrk behave as the kernel
 * defines. */
#include "case.h"

#include <errno.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#define RW (PROT_READ | PROT_WRITE)
#define ANON (MAP_PRIVATE | MAP_ANONYMOUS)
static size_t pg;

static int mapped(char *p)
{
    unsigned char v;
    return mincore(p, pg, &v) == 0;
}

int main(void)
{
    pg = (size_t)sysconf(_SC_PAGESIZE);
    char *m = mmap(NULL, 4096 * pg, RW, ANON, -1, 0);
    CHECK(m != MAP_FAILED);
    for (int i = 0; i < 16; i++)
        m[i * pg] = (char)(i + 1);
    CHECK(!munmap(m + 4 * pg, 1) && !mapped(m + 4 * pg) && m[5 * pg] == 6); /* length rounds up */
    CHECK(!munmap(m + 4 * pg, pg));                                         /* already gone */
    CHECK(munmap(m + 1, pg) == -1 && m[0] == 1);
    CHECK(mmap(m + 3 * pg, 3 * pg, RW, ANON | MAP_FIXED, -1, 0) == m + 3 * pg && m[5 * pg] == 0);
    CHECK(mremap(m, pg, 2 * pg, 0) == MAP_FAILED && errno == ENOMEM && m[0] == 1);
    CHECK(mremap(m + 8 * pg, 2 * pg, 3 * pg, MREMAP_MAYMOVE | MREMAP_FIXED, m + 12 * pg) == m + 12 * pg);
    CHECK(m[12 * pg] == 9 && m[15 * pg] == 16 && !mapped(m + 8 * pg));
    CHECK(mremap(m, 3 * pg, pg, 0) == m && !mapped(m + pg));
    for (int i = 17; i < 4096; i += 2)
        CHECK(!munmap(m + i * pg, pg)); /* two thousand pieces */
    CHECK(!munmap(m, 4096 * pg) && !mapped(m + 16 * pg));

    char *s = mmap(NULL, pg, RW, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    char *alias = mremap(s, 0, pg, MREMAP_MAYMOVE); /* old size 0: a second view */
    CHECK(alias != MAP_FAILED && alias != s);
    *(volatile char *)s = 42;
    CHECK(*(volatile char *)alias == 42 && !munmap(s, pg) && !munmap(alias, pg));
#if SIZE_MAX > UINT32_MAX
    m = (char *)syscall(SYS_mmap, NULL, 2 * pg, RW, ANON, -1L, 0L);
    CHECK(m != MAP_FAILED && (m = mremap(m, 2 * pg, 64 * pg, MREMAP_MAYMOVE)) != MAP_FAILED);
    CHECK(!munmap(m, 64 * pg));
#endif
#ifdef __GLIBC__
    char *old = sbrk((intptr_t)(4 * pg));
    CHECK(old != (char *)-1 && sbrk(0) == old + 4 * pg);
    old[0] = 1;
    CHECK(sbrk(-(intptr_t)pg) == old + 4 * pg && brk(old) == 0 && sbrk(0) == old);
#endif
    churn(1000);
    return pass();
}
