#include "depot.h"

#include "../../tracker/probes/probe.h"

#include <sys/mman.h>

void depot_hold(int count, size_t size)
{
    while (count-- > 0)
        hold(size);
}

void depot_map(size_t size, size_t resident)
{
    void *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(pages != MAP_FAILED);
    madvise(pages, size, MADV_NOHUGEPAGE);
    memset(pages, 1, resident);
}
