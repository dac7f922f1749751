/* For linking with an allocator. It holds 40 MiB from malloc and 8 MiB from mmap, prints its PID, and waits. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static void *volatile kept;

int main(void)
{
    memset(kept = malloc(20 << 20), 1, 20 << 20);
    for (int i = 0; i < 20 << 10; i++)
        memset(kept = calloc(1, 1 << 10), 1, 1 << 10);
    memset(kept = mmap(NULL, 8 << 20, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 1, 8 << 20);
    printf("%d\n", getpid());
    fflush(stdout);
    return getchar() != EOF;
}
