/* Usage: sizes SIZE|realloc OPERATIONS [THREADS]
 * Replaces blocks of SIZE to a quarter more, or grows blocks to 1 MiB in steps of 64 bytes. With THREADS, each does so
 * many operations in a batch, and it prints the CPU nanoseconds of one in libc and what the tracker adds. Without, it
 * is an ordinary program for any tool. Both print the bytes that one thread allocates in a batch. */
#include "measure.h"
#include "turns.h"

#include <limits.h>
#include <malloc.h>
#include <string.h>

/* A thread's blocks must fit one of glibc's heaps of 64 MiB, or it would map and unmap heaps. */
enum { MOST_LIVE = 64, LIVE_BYTES = 32 << 20 };
enum { STEP = 64, GROWN = 1 << 20 };

static struct allocator allocators[SIDES];
static size_t size, operations, allocated;
static size_t (*work)(const struct allocator *allocator);

static size_t replace_blocks(const struct allocator *allocator)
{
    void *blocks[MOST_LIVE] = {0};
    size_t live = MOST_LIVE, bytes = 0;
    while (live > 1 && live * size > LIVE_BYTES)
        live /= 2;

    uint32_t random = 1;
    for (size_t i = 0; i < operations; i++) {
        void **block = &blocks[random_below(&random, live)];
        const size_t wanted = size + random_below(&random, size / 4);
        allocator->release(*block);
        *block = allocator->allocate(wanted);
        require(*block != NULL, "sizes: out of memory");
        bytes += wanted;
    }
    for (size_t i = 0; i < live; i++)
        allocator->release(blocks[i]);
    return bytes;
}

static size_t grow_blocks(const struct allocator *allocator)
{
    void *block = NULL;
    for (size_t i = 0, wanted = STEP; i < operations; i++, wanted += STEP) {
        if (wanted > GROWN) {
            allocator->release(block);
            block = NULL;
            wanted = STEP;
        }
        block = allocator->resize(block, wanted);
        require(block != NULL, "sizes: out of memory");
    }
    allocator->release(block);
    return operations * STEP;
}

static void run_batch(size_t thread, enum side side)
{
    const size_t bytes = work(&allocators[side]);
    if (thread == 0)
        allocated = bytes;
}

/* System calls and page faults would bury the few nanoseconds that are looked for. */
static void keep_the_heap(void)
{
    mallopt(M_MMAP_THRESHOLD, 32 << 20);
    mallopt(M_TRIM_THRESHOLD, INT_MAX);
}

int main(int argc, char **argv)
{
    require(argc == 3 || argc == 4, "Usage: sizes SIZE|realloc OPERATIONS [THREADS]");
    work = strcmp(argv[1], "realloc") == 0 ? grow_blocks : replace_blocks;
    size = strtoul(argv[1], NULL, 10);
    operations = strtoul(argv[2], NULL, 10);
    const size_t threads = argc == 4 ? strtoul(argv[3], NULL, 10) : 1;
    require((work == grow_blocks || (size >= 4 && size <= 1 << 30)) && operations > 0 && threads >= 1 &&
                threads <= MOST_THREADS,
            "sizes: a number is out of range");
    allocators[TRACKED] = allocator_of(TRACKED);

    if (argc == 4) {
        allocators[PLAIN] = allocator_of(PLAIN);
        keep_the_heap();
        const struct cost cost = time_in_turns(threads, threads * operations, run_batch);
        printf("%.3f %.3f ", cost.plain, cost.added);
    } else {
        run_batch(0, TRACKED);
    }
    printf("%zu\n", allocated);
    return 0;
}
