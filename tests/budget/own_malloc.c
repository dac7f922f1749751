/* Holds 32 MiB on an allocator that lies inside the executable, where no preloaded library can take its place. */
#include <stdlib.h>
#include <string.h>

static _Alignas(16) char arena[64 << 20];
static size_t used;
static void *volatile kept;

#pragma GCC visibility push(default)

void *malloc(size_t size)
{
    if (size > sizeof arena - used)
        return NULL;
    void *block = arena + used;
    used += (size + 15) / 16 * 16;
    return block;
}

void free(void *ptr)
{
    (void)ptr;
}

#pragma GCC visibility pop

int main(void)
{
    kept = malloc(32 << 20);
    memset(kept, 1, 32 << 20);
    return 0;
}
