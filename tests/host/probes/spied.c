/* A program whose allocator is the spy. */
#include "../../tracker/probes/probe.h"
#include "spy.h"

#include <llm/llm.h>
#include <malloc.h>
#include <pthread.h>

static void expect(const char *call, size_t size, const void *block)
{
    CHECK(strcmp(spy.call, call) == 0 && spy.size == size && spy.block == block);
}

/* Kept: 7 * 64 KiB in 7 blocks. */
static void every_call(void)
{
    const size_t size = 64 * KIB;
    LLM_SCOPE_NAMED("Kept");
    void *block = malloc(10);
    expect("malloc", 10, block);
    expect("realloc", size, realloc(block, size));
    expect("calloc", size, calloc(4, size / 4));
    expect("memalign", size, memalign(64, size));
    expect("aligned_alloc", size, aligned_alloc(64, size));
    expect("valloc", size, valloc(size));
    expect("pvalloc", size, pvalloc(size));
    CHECK(posix_memalign(&block, 64, size) == 0);
    expect("posix_memalign", size, block);
    free(malloc(10));
    CHECK(strcmp(spy.call, "free") == 0);
}

static pthread_barrier_t turn;
static void *volatile reused;

static void *reuse(void *unused)
{
    LLM_SCOPE_NAMED("Second");
    free(hold(1));
    pthread_barrier_wait(&turn);
    pthread_barrier_wait(&turn);
    reused = hold(MIB + 1);
    pthread_barrier_wait(&turn);
    return unused;
}

static void let_the_other_allocate(void)
{
    pthread_barrier_wait(&turn);
    pthread_barrier_wait(&turn);
}

/* Another thread is given an address before its free has returned. First: nothing. Second: 1 MiB + 1 in 1 block. */
static void reuse_during_free(void)
{
    pthread_t thread;
    CHECK(mallopt(M_ARENA_MAX, 1) && mallopt(M_MMAP_MAX, 0) && pthread_barrier_init(&turn, NULL, 2) == 0);
    CHECK(pthread_create(&thread, NULL, reuse, NULL) == 0);
    pthread_barrier_wait(&turn);
    LLM_SCOPE_NAMED("First");
    void *volatile block = hold(MIB);
    const size_t address = (size_t)block;
    spy.after_free = let_the_other_allocate;
    free(block);
    CHECK((size_t)reused == address && pthread_join(thread, NULL) == 0);
}

int main(int count, char **arguments)
{
    static const struct scenario scenarios[] = {SCENARIO(every_call), SCENARIO(reuse_during_free), {0}};
    (void)count;
    return probe_main(scenarios, arguments);
}
