/* Heaps that shrink, so that the tracker gives shadow memory back. */
#include "../cases/case.h"

#include <malloc.h>
#include <pthread.h>
#include <stdatomic.h>

/* The blocks are chained through their first word. */
static void **grow(size_t total, size_t size)
{
    void **last = NULL;
    for (size_t i = 0; i < total / size; i++) {
        void **block = malloc(size);
        CHECK(block);
        *block = last;
        last = block;
    }
    return last;
}

static void drop(void **block)
{
    for (void **next; block; block = next) {
        next = *block;
        free(block);
    }
}

/* Kept: 10,000 bytes in 100 blocks, which lie all over the heap. */
static void shrinks(void)
{
    void **chains[100];
    for (size_t i = 0; i < 100; i++) {
        chains[i] = grow(4 * MIB, i % 4 ? 200 : 2000);
        LLM_SCOPE_NAMED("Kept");
        hold(100);
    }
    probe_wait();
    for (size_t i = 0; i < 100; i++)
        drop(chains[i]);
    probe_wait();
    LLM_SCOPE_NAMED("Again");
    grow(100 * MIB, 256);
}

enum { CHURNERS = 3 };
static atomic_bool done;

/* Its pages of shadow memory are empty half of the time. Churn ends with 64 bytes from each thread. */
static void *replace_blocks(void *unused)
{
    LLM_SCOPE_NAMED("Churn");
    for (size_t i = 0; !done; i++)
        drop(grow(i % 4 ? 64 : 4096, i % 4 ? 64 : 4096));
    hold(64);
    return unused;
}

static void trims_among_threads(void)
{
    pthread_t threads[CHURNERS];
    for (size_t i = 0; i < CHURNERS; i++)
        CHECK(pthread_create(&threads[i], NULL, replace_blocks, NULL) == 0);
    for (int round = 0; round < 300; round++) {
        drop(grow(6 * MIB, 60000));
#ifdef __GLIBC__
        malloc_trim(0);
#endif
    }
    done = true;
    for (size_t i = 0; i < CHURNERS; i++)
        CHECK(pthread_join(threads[i], NULL) == 0);
}

int main(int count, char **arguments)
{
    static const struct scenario scenarios[] = {SCENARIO(shrinks), SCENARIO(trims_among_threads), {0}};
    (void)count;
    return probe_main(scenarios, arguments);
}
