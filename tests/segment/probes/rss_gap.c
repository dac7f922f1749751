/* An untagged program whose RSS is forty times its live heap.
 *
 *   default   Untagged 4.8 MiB; FMallocUnused 91 MiB
 *   platform  FMalloc 96 MiB; Untagged 40 MiB resident of 1 GiB reserved; MMIO 30 MiB; ThreadStack 16 MiB;
 *             ProgramSize 9 MiB of bss plus about 2 MiB of code
 */
#include "../../tracker/probes/probe.h"

#include <pthread.h>
#include <sys/mman.h>

enum { BLOCKS = 100000, THREADS = 4, PAGE = 4096 };

static char bss[8 * MIB];
static void *volatile blocks[BLOCKS];
static pthread_barrier_t stacks_touched;

static void touch(volatile char *bytes, size_t size)
{
    for (size_t at = 0; at < size; at += PAGE)
        bytes[at] = 1;
}

static void *fill_stack(void *unused)
{
    char frame[4 * MIB];
    touch(frame, sizeof frame);
    pthread_barrier_wait(&stacks_touched);
    pause();
    return unused;
}

int main(void)
{
    for (int i = 0; i < BLOCKS; i++)
        blocks[i] = hold(1000);
    for (int i = 0; i < BLOCKS; i++)
        if (i % 20 != 19)
            free(blocks[i]);

    touch(mmap(NULL, 1024 * MIB, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0), 40 * MIB);

    const int file = fileno(tmpfile());
    CHECK(ftruncate(file, 30 * MIB) == 0);
    touch(mmap(NULL, 30 * MIB, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0), 30 * MIB);
    touch(bss, sizeof bss);

    pthread_attr_t roomy;
    pthread_attr_init(&roomy);
    pthread_attr_setstacksize(&roomy, 8 * MIB);
    pthread_barrier_init(&stacks_touched, NULL, THREADS + 1);
    for (int i = 0; i < THREADS; i++) {
        pthread_t thread;
        CHECK(pthread_create(&thread, &roomy, fill_stack, NULL) == 0);
    }
    pthread_barrier_wait(&stacks_touched);
    probe_wait();
    return 0;
}
