/* Programs with heaps of every kind that glibc has. */
#include "../../tracker/probes/probe.h"

#include <malloc.h>
#include <pthread.h>
#include <sys/mman.h>

enum { THREADS = 4, STACK_USE = 512 << 10, MOVING = 16 };

static pthread_barrier_t filled;

static void *use_stack_and_wait(void *unused)
{
    char room[STACK_USE];
    memset(room, 1, sizeof room);
    __asm__ volatile("" ::"r"(room) : "memory");
    pthread_barrier_wait(&filled);
    pause();
    return unused;
}

static void *fill_arena(void *blocks)
{
    for (size_t i = 0; i < (size_t)blocks; i++)
        hold(1000);
    return use_stack_and_wait(NULL);
}

static void start_threads(void *(*run)(void *))
{
    pthread_t thread;
    pthread_barrier_init(&filled, NULL, THREADS + 1);
    for (size_t i = 0; i < THREADS; i++)
        CHECK(pthread_create(&thread, NULL, run, (void *)(size_t)(i == 0 ? 80000 : 10000)) == 0);
    pthread_barrier_wait(&filled);
}

/* 110 MB of small blocks in arenas, one of which has several heaps, 40 MiB of mapped blocks and 10 MB in the main heap.
 */
static void arenas(void)
{
    start_threads(fill_arena);
    for (int i = 0; i < 5; i++) {
        hold(4 * MIB);
        CHECK(memset(memalign(MIB, 4 * MIB), 1, 4 * MIB));
    }
    for (int i = 0; i < 10000; i++)
        hold(1000);
}

static void *fill_and_empty(void *unused)
{
    static void *blocks[3000];
    for (size_t i = 0; i < 3000; i++)
        blocks[i] = hold(60000);
    for (size_t i = 3000; i-- > 0;)
        free(blocks[i]);
    return unused;
}

/* The stacks come to lie where heaps were. */
static void stacks_after_heaps(void)
{
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, fill_and_empty, NULL) == 0 && pthread_join(thread, NULL) == 0);
    start_threads(use_stack_and_wait);
}

static void *move_blocks(void *unused)
{
    for (void *blocks[MOVING];;) {
        for (size_t i = 0; i < MOVING; i++)
            blocks[i] = hold(4 * MIB);
        void *own = mmap(NULL, 4 * MIB, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
        for (size_t i = 0; i < MOVING; i++)
            free(i % 4 == 0 ? realloc(blocks[i], 9 * MIB) : blocks[i]);
        munmap(own, 4 * MIB);
    }
    return unused;
}

static void moving_blocks(void)
{
    pthread_t thread;
    mallopt(M_MMAP_THRESHOLD, 128 << 10);
    CHECK(pthread_create(&thread, NULL, move_blocks, NULL) == 0);
}

int main(int count, char **arguments)
{
    static const struct scenario scenarios[] = {
        SCENARIO(arenas), SCENARIO(stacks_after_heaps), SCENARIO(moving_blocks), {0}};
    (void)count;
    return probe_main(scenarios, arguments);
}
