#include "../case.h"

#include <sys/mman.h>

void *work(void *unused);

static _Thread_local volatile char buffer[20000];

void *work(void *unused)
{
    buffer[0] = 1;
    churn(1000);
    CHECK(munmap(mmap(NULL, MIB, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), MIB) == 0);
    return unused;
}
